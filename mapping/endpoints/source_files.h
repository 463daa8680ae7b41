/* Reading any number of files of one format as one. A typed format's own reader takes a single file. */
#pragma once
#include "mapping/endpoints/session.h"
#include "mapping/formats/format.h"

/* Borrows its arguments. */
LgReader *lg_files_reader_open(const LgReadRequest *request, const LgFormat *format, LgSession *session,
                               GError **error);

/* The fields of one typed file, named as it has them. */
LgSchema *lg_file_schema(const LgFormat *format, LgInput *input, LgSession *session, GError **error);
