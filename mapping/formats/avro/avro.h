/* Avro container files, as format.h wants them. */
#pragma once
#include "mapping/formats/reader.h"
#include "mapping/formats/writer.h"

LgReader *lg_avro_reader_open(const LgReadRequest *request, GError **error);
LgWriter *lg_avro_writer_open(const LgWriteRequest *request, GError **error);
