/* What a run has done so far: the content of status.json. The engine reports into it, and others read it meanwhile.
 * Threads: any thread may make any call. */
#pragma once
#include "common/error.h"

typedef struct LgStatus LgStatus;

typedef struct {
    uint64_t rows_read, rows_written, rows_rejected, bytes_read, bytes_written;
    uint64_t bytes_total; /* Of the inputs, for a progress bar. */
} LgRunCounts;

void lg_status_set_counts(LgStatus *status, LgRunCounts counts);

/* Paths are as users write them. An output is added once it is published. */
void lg_status_add_input(LgStatus *status, const char *path, uint64_t rows, uint64_t bytes);
void lg_status_add_output(LgStatus *status, const char *path, uint64_t rows, uint64_t bytes);

void lg_status_add_rename(LgStatus *status, const char *from, const char *to);
void lg_status_set_parameter(LgStatus *status, const char *name, const char *value);
