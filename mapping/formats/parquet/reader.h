/* Reading one Parquet file. A row's origin is its position in the file, from 1, whatever was skipped before it. */
#pragma once
#include "mapping/formats/parquet/read_schema.h"
#include "mapping/formats/reader.h"

/* `request->inputs` has one entry. INT96 timestamps are guessed to be in whole microseconds. */
LgReader *lg_parquet_reader_open(const LgReadRequest *request, GError **error);

/* One for each field of the reader's schema, with the file's own names and field ids, those of members too. */
const LgStoredField *lg_parquet_reader_fields(const LgReader *reader);

/* Has INT96 timestamps cut to whole microseconds, for when that type is no guess. */
void lg_parquet_reader_cut_int96(LgReader *reader);

uint64_t lg_parquet_reader_n_rows(const LgReader *reader);
