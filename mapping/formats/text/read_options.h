/* A text source's keys. All zero stands for the defaults. */
#pragma once
#include "common/keys.h"
#include "mapping/formats/codec.h"
#include "mapping/formats/text/spelling.h"

/* Nodes, because a key that is absent is worked out from the file, and so that errors can say where the key stands. */
typedef struct {
    const LgYaml *delimiter, *quote, *escape, *trim, *encoding, *widths;
    const LgYaml *header, *first_data_row, *footer_rows;
    const LgYaml *null_values, *decimal_separator, *thousands_separator, *date_format, *infer_types;
    const LgYaml *records;
    LgCodec compression;
} LgTextReadOptions;

extern const LgKey lg_text_read_keys[];

/* Each reads one node, which may be NULL. The first reads it as a key of that type would be read. */
gboolean lg_text_read_key(const LgYaml *node, const char *name, LgKeyType type, void *out, GError **error);
gboolean lg_text_read_encoding(const LgYaml *node, const char **out, GError **error);
gboolean lg_text_read_date_format(const LgYaml *node, LgSpellings *out, GError **error);
