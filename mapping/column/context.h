/* What one worker lends to the code that handles its batch: scratch memory, and somewhere to put errors. */
#pragma once
#include "common/error.h"
#include "mapping/column/arena.h"
#include "mapping/column/bits.h"
#include "mapping/column/type.h"

#define LG_BATCH_ROWS 2048

typedef struct {
    uint32_t row;
    char *message;
} LgRowError;

typedef struct {
    uint64_t origin; /* An LgOrigin. */
    char *message;
} LgReject;

typedef struct {
    LgArena arena;                       /* Reset before each batch is read. */
    uint64_t failed[LG_BATCH_ROWS / 64]; /* The rows in `row_errors`. Their values are set, but mean nothing. */
    GArray *row_errors;                  /* LgRowError. The engine drops these rows after the reader and each step. */
    GArray *rejects;                     /* LgReject: the rows so dropped, until the engine collects them. */
    GError *stop;                        /* Ends the attempt once the reader, step or encoder has returned. */
    uint64_t stop_origin;  /* The LgOrigin of the row that `stop` is about, for the engine to name; or 0. */
    bool wants_records;    /* Asks a text reader to set `records`, for rejects.csv. */
    const LgView *records; /* By row of the batch last read: the row as its file has it. Or NULL. */
} LgContext;

void lg_context_init(LgContext *context, LgPool *pool);
void lg_context_clear(LgContext *context);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LgContext, lg_context_clear)

/* Rejects a row of the current batch, unless it already is. The engine adds the file and line; say the field and why.
 */
void lg_row_error(LgContext *context, size_t row, const char *format, ...) G_GNUC_PRINTF(3, 4);

void lg_context_forget_row_errors(LgContext *context);

/* Ends the attempt. The first call stands, but LG_ERROR_WIDEN beats others: they may come of the wrong guess. */
void lg_context_stop(LgContext *context, LgErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);
