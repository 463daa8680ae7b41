#include "mapping/formats/json/cut.h"

/* A bit for each of 64 bytes that is `byte` once the bits of `ignored` are set in it. */
static inline uint64_t find(const char *block, signed char byte, signed char ignored) {
    uint64_t bits = 0;
#pragma GCC unroll 4
    for (unsigned i = 0; i < 64; i += sizeof(LgJsonBytes))
        bits |= (uint64_t)lg_json_bits((lg_json_load(block + i) | ignored) == byte) << i;
    return bits;
}

/* The bytes that follow a backslash which is not itself escaped. `carry` says so of the block's first. */
static inline uint64_t find_escaped(uint64_t backslashes, uint64_t *carry) {
    const uint64_t odd = UINT64_C(0xaaaaaaaaaaaaaaaa);
    uint64_t starts = backslashes & ~*carry, marks = ((starts << 1 | odd) - starts) ^ odd;
    uint64_t escaped = marks ^ (backslashes | *carry);
    *carry = (marks & backslashes) >> 63;
    return escaped;
}

LgJsonCut lg_json_cut(const char *text, size_t length, uint64_t most_rows) {
    LgJsonCut cut = {0};
    uint64_t escape_carry = 0, quote_carry = 0;
    int64_t depth = 0;
    for (size_t at = 0; at < length; at += 64) {
        const char *block = text + at;
        uint64_t quoted = find(block, '"', 0) & ~find_escaped(find(block, '\\', 0), &escape_carry);
#pragma GCC unroll 6
        for (unsigned shift = 1; shift < 64; shift *= 2)
            quoted ^= quoted << shift;
        quoted ^= quote_carry;
        quote_carry = 0 - (quoted >> 63);

        uint64_t plain = ~quoted & (length - at >= 64 ? UINT64_MAX : ((uint64_t)1 << (length - at)) - 1);
        uint64_t opening = find(block, '{', '{' ^ '['), closing = find(block, '}', '}' ^ ']');
        for (uint64_t rest = (opening | closing) & plain; rest; rest &= rest - 1) {
            unsigned bit = __builtin_ctzll(rest);
            depth += (int64_t)(opening >> bit & 1) * 2 - 1;
            if (G_UNLIKELY(depth < 0))
                return (LgJsonCut){at + bit, cut.n_rows, true};
            cut.length = depth ? cut.length : at + bit + 1;
            cut.n_rows += !depth;
            if (G_UNLIKELY(cut.n_rows == most_rows))
                return cut;
        }
    }
    return cut;
}

size_t lg_json_cut_lines(const char *text, size_t length) {
    for (const char *open; (open = memrchr(text, '{', length));) {
        const char *end = open;
        while (end > text && lg_json_is_space(end[-1]))
            end--;
        if (end > text && end[-1] == '}' && memchr(end, '\n', open - end))
            return open - text;
        length = end - text;
    }
    return 0;
}

uint64_t lg_json_count_lines(const char *text, size_t length) {
    uint64_t count = 0;
    size_t at = 0;
    while (length - at >= sizeof(LgJsonBytes)) {
        LgJsonBytes counts = {0};
        for (unsigned i = 0; i < INT8_MAX && length - at >= sizeof counts; i++, at += sizeof counts)
            counts -= lg_json_load(text + at) == '\n';
        for (unsigned i = 0; i < sizeof counts; i++)
            count += (unsigned char)counts[i];
    }
    for (; at < length; at++)
        count += text[at] == '\n';
    return count;
}
