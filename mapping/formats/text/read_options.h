/* A text source's keys. All zero stands for the defaults. */
#pragma once
#include "common/keys.h"
#include "mapping/formats/codec.h"

/* Nodes, because a key that is absent is worked out from the file, and so that errors can say where the key stands. */
typedef struct {
    const LgYaml *delimiter, *quote, *escape, *trim, *encoding, *widths;
    const LgYaml *header, *first_data_row, *footer_rows;
    const LgYaml *null_values, *decimal_separator, *thousands_separator, *date_format, *infer_types;
    LgCodec compression;
} LgTextReadOptions;

extern const LgKey lg_text_read_keys[];
