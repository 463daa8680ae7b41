/* Reading data files of a Delta table as rows of the table's columns, less the rows of their deletion vectors. */
#pragma once
#include "mapping/endpoints/delta/snapshot.h"
#include "mapping/formats/reader.h"

/* An LgInput for each of `files`, an array of the snapshot's LgDeltaFile. The array owns them. Makes no request. */
GPtrArray *lg_delta_scan_inputs(const LgDeltaSnapshot *snapshot, const GPtrArray *files);

/* Reads `files` in order; `request->inputs` is from lg_delta_scan_inputs(), and may be empty. The fields are the
 * table's columns in order, named as `request->names` says. An origin is a position in `files` and a row of that file,
 * from 1. Files are opened during a pass, and not at all if the log shows that they cannot pass the reader's `tests`.
 * Borrows its arguments; the snapshot must not advance during a pass. */
LgReader *lg_delta_scan_open(const LgDeltaSnapshot *snapshot, const GPtrArray *files, const LgReadRequest *request);
