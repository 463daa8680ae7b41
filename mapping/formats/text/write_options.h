/* A text target's keys. All zero stands for the defaults. */
#pragma once
#include "common/keys.h"

typedef enum { LG_WRITE_HEADER, LG_WRITE_NO_HEADER } LgWriteHeader;
typedef enum { LG_LINE_END_AUTO, LG_LINE_END_LF, LG_LINE_END_CRLF, LG_LINE_END_NONE } LgLineEnd;

typedef struct {
    const char *delimiter, *quote, *null_value;
    const LgYaml *widths;
    LgWriteHeader header;
    LgLineEnd line_end;
} LgTextWriteOptions;

extern const LgKey lg_text_write_keys[];
