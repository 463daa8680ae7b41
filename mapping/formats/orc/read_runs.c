/* Decodes runs of bytes, bits and integers. Integers are unsigned here, so that sums wrap as the writer's did. */
#include "mapping/column/cpu.h"
#include "mapping/formats/orc/read_stream.h"

enum { MOST_RUN_BYTES = LG_ORC_LONGEST_RUN * 8 + 512, MOST_PATCHES = 31 };

void lg_orc_read_bytes(LgOrcStream *stream, uint8_t *out, size_t count) {
    while (count) {
        LgCursor *in = lg_orc_stream_fill(stream, 130);
        if (!stream->run_length) {
            unsigned control = lg_cursor_byte(in);
            stream->repeats = control < 128;
            stream->run_length = stream->repeats ? control + 3 : 256 - control;
            stream->repeated = stream->repeats ? lg_cursor_byte(in) : 0;
        }
        size_t n = MIN(count, stream->run_length);
        const uint8_t *literals = stream->repeats ? NULL : lg_cursor_take(in, n);
        if (literals)
            memcpy(out, literals, n);
        else
            memset(out, stream->repeated, n);
        stream->run_length -= n;
        out += n;
        count -= n;
    }
}

void lg_orc_read_bits(LgOrcStream *stream, uint8_t *out, size_t count) {
    while (count) {
        if (stream->bits_left) {
            *out++ = stream->byte >> --stream->bits_left & 1;
            count--;
        } else if (count < 8) {
            lg_orc_read_bytes(stream, &stream->byte, 1);
            stream->bits_left = 8;
        } else {
            uint8_t packed[256];
            size_t n = MIN(count / 8, sizeof packed);
            lg_orc_read_bytes(stream, packed, n);
            for (size_t i = 0; i < n; i++, out += 8, count -= 8) {
                uint64_t spread = GUINT64_TO_LE(packed[i] * 0x8040201008040201U >> 7 & 0x0101010101010101U);
                memcpy(out, &spread, 8);
            }
        }
    }
}

/* Called with a constant `size`, so that the loop is vectorised. */
static inline void widen(const uint8_t *restrict bytes, size_t size, uint64_t *restrict out, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint32_t value = 0;
        for (size_t byte = 0; byte < size; byte++)
            value = value << 8 | bytes[i * size + byte];
        out[i] = value;
    }
}

LG_VECTORISED(unpack_bytes, (const uint8_t *restrict bytes, unsigned width, uint64_t *restrict out, size_t count),
              (bytes, width, out, count)) {
    if (width == 8) {
        widen(bytes, 1, out, count);
    } else if (width == 16) {
        widen(bytes, 2, out, count);
    } else {
        for (size_t i = 0, bit = 0; i < count; i++, bit += width) {
            uint64_t word;
            memcpy(&word, bytes + bit / 8, sizeof word);
            out[i] = GUINT64_FROM_BE(word) << bit % 8 >> (64 - width);
        }
    }
}

static void unpack(LgCursor *in, unsigned width, uint64_t *restrict out, size_t count) {
    const uint8_t *bytes = lg_cursor_take(in, (count * width + 7) / 8);
    if (bytes)
        unpack_bytes(bytes, width, out, count);
    else
        memset(out, 0, count * sizeof *out);
}

static uint64_t read_varint(LgCursor *in, bool is_signed) {
    return is_signed ? (uint64_t)lg_cursor_zigzag(in) : lg_cursor_varint(in);
}

static size_t count_up(uint64_t first, uint64_t step, uint64_t *out, size_t count) {
    for (size_t i = 0; i < count; i++, first += step)
        out[i] = first;
    return count;
}

static size_t read_run_v1(LgCursor *in, bool is_signed, uint64_t *out) {
    unsigned control = lg_cursor_byte(in);
    if (control < 128) {
        uint64_t step = (uint64_t)(int8_t)lg_cursor_byte(in);
        return count_up(read_varint(in, is_signed), step, out, control + 3);
    }
    for (size_t i = 0; i < 256 - control; i++)
        out[i] = read_varint(in, is_signed);
    return 256 - control;
}

static void read_patched(LgCursor *in, unsigned width, uint64_t *out, size_t count) {
    unsigned sizes = lg_cursor_byte(in), list = lg_cursor_byte(in);
    unsigned base_bytes = (sizes >> 5) + 1, patch_width = lg_orc_width(sizes & 31);
    unsigned entry_width = patch_width + (list >> 5) + 1, n_patches = list & 31;
    uint64_t base = lg_cursor_big(in, base_bytes), sign = (uint64_t)0x80 << (sizes >> 5 & 7) * 8;
    base = base & sign ? 0 - (base ^ sign) : base;
    unpack(in, width, out, count);
    if (entry_width > 64 || width == 64) {
        lg_cursor_fail(in);
        return;
    }

    uint64_t patches[MOST_PATCHES];
    unpack(in, lg_orc_width(lg_orc_width_code(entry_width)), patches, n_patches);
    for (size_t i = 0, at = 0; i < n_patches; i++) {
        at += patches[i] >> patch_width;
        if (at < count)
            out[at] |= (patches[i] & (((uint64_t)1 << patch_width) - 1)) << width;
        else
            lg_cursor_fail(in);
    }
    for (size_t i = 0; i < count; i++)
        out[i] += base;
}

static void read_delta(LgCursor *in, bool is_signed, unsigned code, uint64_t *out, size_t count) {
    uint64_t value = read_varint(in, is_signed);
    int64_t step = lg_cursor_zigzag(in);
    count_up(value, step, out, code ? MIN(count, 2) : count);
    if (!code || count < 3)
        return;
    unpack(in, lg_orc_width(code), out + 2, count - 2);
    value = out[1];
    for (size_t i = 2; i < count; i++)
        out[i] = value += step < 0 ? 0 - out[i] : out[i];
}

static size_t read_run_v2(LgCursor *in, bool is_signed, uint64_t *out) {
    unsigned header = lg_cursor_byte(in), form = header >> 6, code = header >> 1 & 31;
    if (form == LG_ORC_SHORT_REPEAT) {
        uint64_t value = lg_cursor_big(in, (header >> 3) + 1);
        return count_up(is_signed ? (uint64_t)lg_unzigzag(value) : value, 0, out, (header & 7) + 3);
    }
    size_t count = ((header & 1) << 8 | lg_cursor_byte(in)) + 1;
    if (form == LG_ORC_DELTA) {
        read_delta(in, is_signed, code, out, count);
    } else if (form == LG_ORC_PATCHED) {
        read_patched(in, lg_orc_width(code), out, count);
    } else {
        unpack(in, lg_orc_width(code), out, count);
        for (size_t i = 0; is_signed && i < count; i++)
            out[i] = lg_unzigzag(out[i]);
    }
    return count;
}

static size_t read_run(LgOrcStream *stream, bool is_signed, int64_t *out) {
    LgCursor *in = lg_orc_stream_fill(stream, MOST_RUN_BYTES);
    return (stream->is_v2 ? read_run_v2 : read_run_v1)(in, is_signed, (uint64_t *)out);
}

void lg_orc_read_integers(LgOrcStream *stream, bool is_signed, int64_t *out, size_t count) {
    for (size_t done = 0; done < count;) {
        if (stream->run_at < stream->run_length) {
            size_t n = MIN(count - done, stream->run_length - stream->run_at);
            memcpy(out + done, stream->run + stream->run_at, n * sizeof *out);
            stream->run_at += n;
            done += n;
        } else if (count - done >= LG_ORC_LONGEST_RUN) {
            done += read_run(stream, is_signed, out + done);
        } else {
            if (!stream->run)
                stream->run = g_new(int64_t, LG_ORC_LONGEST_RUN);
            stream->run_length = read_run(stream, is_signed, stream->run);
            stream->run_at = 0;
        }
    }
}
