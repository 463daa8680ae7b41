/* What the text writers share: lines gathered in pieces of one size, which are never copied to grow. */
#pragma once
#include "common/buffer.h"
#include "mapping/formats/writer.h"

/* Begin with {.last.pool = pool}. */
typedef struct {
    LgBuffer last;
    GPtrArray *earlier; /* GBytes, or NULL. */
} LgLines;

/* How many bytes ahead to prefetch while filling lines: pieces come back from the disk cold. */
enum { LG_LINES_AHEAD = 2048 };

/* Cells are printed a column at a time and then joined, for so many rows that they stay in the cache between. */
size_t lg_lines_strip_rows(size_t n_columns);

/* Adds `size` bytes, followed by LG_PADDING, for the caller to fill. */
char *lg_lines_extend(LgLines *lines, size_t size);

/* Moves all the lines into a part. */
LgPart *lg_lines_finish_part(LgLines *lines);
void lg_lines_clear(LgLines *lines);

/* For such parts, as in LgWriterOps. */
gboolean lg_lines_write_part(LgPart *part, LgSink *sink, GError **error);
GPtrArray *lg_lines_take_text(LgPart *part);
void lg_lines_free_part(LgPart *part);
