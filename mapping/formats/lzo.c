/* A stream is copies of earlier output, each followed by up to 3 literal bytes, and longer runs of literals. What a
 * code below 16 means depends on how many literals came just before it. */
#include "mapping/formats/lzo.h"

#include "common/cursor.h"

enum { FAR = 16384 };

typedef struct {
    size_t length, distance, n_literals;
    bool is_end;
} Instruction;

/* The code's low bits or, if they are zero, their maximum plus the bytes that follow, where each zero is worth 255. */
static size_t read_length(LgCursor *in, unsigned code, unsigned mask) {
    size_t length = 0, last = code & mask;
    for (size_t step = mask; !last && !in->failed; step = 255) {
        length += step;
        last = lg_cursor_byte(in);
    }
    return length + last;
}

static Instruction read_instruction(LgCursor *in, size_t literals_before) {
    size_t code = lg_cursor_byte(in);
    if (code >= 64)
        return (Instruction){(code >> 5) + 1, (size_t)lg_cursor_byte(in) * 8 + (code >> 2 & 7) + 1, code & 3};
    if (code >= 16) {
        size_t length = 2 + read_length(in, code, code >= 32 ? 31 : 7), word = lg_cursor_little(in, 2);
        size_t distance = (word >> 2) + (code >= 32 ? 1 : FAR + (code & 8) / 8 * FAR);
        return (Instruction){length, distance, word & 3, code < 32 && distance == FAR};
    }
    if (literals_before == 0)
        return (Instruction){.n_literals = 3 + read_length(in, code, 15)};
    size_t distance = (size_t)lg_cursor_byte(in) * 4 + (code >> 2) + 1;
    return literals_before < 4 ? (Instruction){2, distance, code & 3} : (Instruction){3, distance + 2048, code & 3};
}

static bool expand_stream(LgCursor *in, size_t limit, LgBuffer *out) {
    size_t start = out->length;
    Instruction next = {.n_literals = in->at[0] > 17 ? lg_cursor_byte(in) - 17 : 0};
    for (; !next.is_end; next = read_instruction(in, next.n_literals)) {
        const uint8_t *literals = lg_cursor_take(in, next.n_literals);
        if (!literals || next.distance > out->length - start || next.length + next.n_literals > limit - out->length)
            return false;
        char *to = lg_buffer_extend(out, next.length);
        for (const char *from = to - next.distance, *end = to + next.length; to < end;)
            *to++ = *from++;
        lg_buffer_append(out, literals, next.n_literals);
    }
    return !in->failed;
}

bool lg_lzo_expand(const char *data, size_t length, size_t most, LgBuffer *out) {
    size_t limit = out->length + most;
    for (LgCursor in = lg_cursor(data, length); in.left;)
        if (!expand_stream(&in, limit, out))
            return false;
    return true;
}
