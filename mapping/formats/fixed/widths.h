/* The `widths` key of a source or a target. Fixed width is read and written as a dialect of CSV. */
#pragma once
#include "common/yaml.h"

typedef struct {
    const LgYaml *node;
    LgYaml *const *names; /* NULL if the key is a list. */
    size_t count, total;
    uint32_t of[]; /* In characters. */
} LgWidths;

/* Borrows `node`, which is NULL if the key is absent. The caller frees the result. LG_ERROR_USAGE. */
LgWidths *lg_widths_read(const LgYaml *node, GError **error);

static inline bool lg_starts_character(char byte) {
    return (byte & 0xc0) != 0x80;
}

static inline size_t lg_count_characters(const char *text, size_t length) {
    size_t count = 0;
    for (size_t i = 0; i < length; i++)
        count += lg_starts_character(text[i]);
    return count;
}
