/* Finding where rows end without parsing them. Text starts between two rows, and is padded. */
#pragma once
#include "mapping/formats/json/syntax.h"

typedef struct {
    size_t length;   /* Up to the end of the last whole object or array; if `closed`, up to that bracket. */
    uint64_t n_rows; /* How many of those there are. */
    bool closed;     /* A bracket closes the array that holds the rows. */
} LgJsonCut;

/* Goes by brackets and quotes, and stops after `most_rows`. */
LgJsonCut lg_json_cut(const char *text, size_t length, uint64_t most_rows);

/* Up to the last line end between } and {, or 0. That can only lie between rows, even if some above it are broken. */
size_t lg_json_cut_lines(const char *text, size_t length);

uint64_t lg_json_count_lines(const char *text, size_t length);
