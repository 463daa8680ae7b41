#include "mapping/formats/orc/write_runs.h"

enum { LONGEST_LITERAL = 128, LONGEST_REPEAT = 130, WORTHWHILE_RUN = 16 };

static bool repeat_starts(const uint8_t *bytes, size_t left) {
    return left >= 3 && bytes[0] == bytes[1] && bytes[0] == bytes[2];
}

void lg_orc_write_bytes(LgBuffer *out, const uint8_t *bytes, size_t count) {
    for (size_t n; count; bytes += n, count -= n) {
        n = 1;
        if (repeat_starts(bytes, count)) {
            while (n < MIN(count, LONGEST_REPEAT) && bytes[n] == bytes[0])
                n++;
            lg_buffer_append(out, (uint8_t[]){n - 3, bytes[0]}, 2);
        } else {
            while (n < MIN(count, LONGEST_LITERAL) && !repeat_starts(bytes + n, count - n))
                n++;
            lg_buffer_append_byte(out, 256 - n);
            lg_buffer_append(out, bytes, n);
        }
    }
}

void lg_orc_write_bits(LgBuffer *out, uint8_t *bits, size_t count) {
    memset(bits + count, 0, 8);
    for (size_t i = 0; i < count; i += 8) {
        uint64_t eight;
        memcpy(&eight, bits + i, sizeof eight);
        bits[i / 8] = GUINT64_FROM_LE(eight) * 0x8040201008040201U >> 56;
    }
    lg_orc_write_bytes(out, bits, (count + 7) / 8);
}

static uint64_t zigzag(int64_t value) {
    return (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
}

static void write_header(LgBuffer *out, unsigned form, unsigned code, size_t count) {
    lg_buffer_append(out, (uint8_t[]){form << 6 | code << 1 | (count - 1) >> 8, (count - 1) & 0xff}, 2);
}

/* Only the widths that every reader unpacks quickly. */
static unsigned width_for(uint64_t any) {
    unsigned bits = 64 - __builtin_clzll(any | 1);
    return bits <= 2 ? bits : bits <= 4 ? 4 : (bits + 7) & ~7U;
}

static void pack(LgBuffer *out, unsigned width, const uint64_t *values, size_t count) {
    uint8_t *at = lg_buffer_extend(out, (count * width + 7) / 8);
    if (width >= 8) {
        for (size_t i = 0; i < count; i++, at += width / 8) {
            uint64_t word = GUINT64_TO_BE(values[i] << (64 - width));
            memcpy(at, &word, sizeof word);
        }
        return;
    }
    for (size_t i = 0; i < count; at += 8) {
        uint64_t word = 0;
        for (unsigned shift = 64; shift && i < count; i++)
            word |= values[i] << (shift -= width);
        word = GUINT64_TO_BE(word);
        memcpy(at, &word, sizeof word);
    }
}

static void write_delta_start(LgBuffer *out, bool is_signed, unsigned code, const int64_t *values, size_t count) {
    write_header(out, LG_ORC_DELTA, code, count);
    lg_buffer_append_varint(out, is_signed ? zigzag(values[0]) : (uint64_t)values[0]);
    lg_buffer_append_varint(out, zigzag(values[1] - values[0]));
}

/* Rising values are written as their steps, if those are narrower than `width`. */
static bool write_rising(LgBuffer *out, bool is_signed, unsigned width, const int64_t *values, size_t count) {
    uint64_t steps[LG_ORC_LONGEST_RUN], any = 2; /* One bit has no code. */
    if (count < WORTHWHILE_RUN || values[1] <= values[0])
        return false;
    for (size_t i = 1; i < count; i++) {
        if (values[i] < values[i - 1])
            return false;
        any |= steps[i] = (uint64_t)values[i] - values[i - 1];
    }
    if (width_for(any) >= width)
        return false;
    write_delta_start(out, is_signed, lg_orc_width_code(width_for(any)), values, count);
    pack(out, width_for(any), steps + 2, count - 2);
    return true;
}

static void write_literals(LgBuffer *out, bool is_signed, const int64_t *values, size_t count) {
    uint64_t coded[LG_ORC_LONGEST_RUN], any = 0;
    for (size_t i = 0; i < count; i++)
        any |= coded[i] = is_signed ? zigzag(values[i]) : (uint64_t)values[i];
    unsigned width = width_for(any);
    if (write_rising(out, is_signed, width, values, count))
        return;
    write_header(out, LG_ORC_PACKED, lg_orc_width_code(width), count);
    pack(out, width, coded, count);
}

/* How many of the first values are a fixed step apart, if enough to be worth a run; else 0. */
static size_t measure_run(const int64_t *values, size_t count) {
    int64_t step, next;
    if (count < WORTHWHILE_RUN || __builtin_sub_overflow(values[1], values[0], &step) || step == INT64_MIN ||
        (uint64_t)values[WORTHWHILE_RUN - 1] - values[0] != (uint64_t)step * (WORTHWHILE_RUN - 1))
        return 0;
    size_t n = 2;
    while (n < MIN(count, LG_ORC_LONGEST_RUN) && !__builtin_add_overflow(values[n - 1], step, &next) &&
           values[n] == next)
        n++;
    return n < WORTHWHILE_RUN ? 0 : n;
}

void lg_orc_write_integers(LgBuffer *out, bool is_signed, const int64_t *values, size_t count) {
    for (size_t n; count; values += n, count -= n) {
        n = measure_run(values, count);
        if (n) {
            write_delta_start(out, is_signed, 0, values, n);
            continue;
        }
        size_t most = MIN(count, LG_ORC_LONGEST_RUN);
        do
            n = MIN(n + WORTHWHILE_RUN / 2, most);
        while (n < most && !measure_run(values + n, count - n));
        write_literals(out, is_signed, values, n);
    }
}

size_t lg_orc_write_chunks(LgBuffer *out, LgCodec codec, const LgBuffer *content) {
    size_t before = out->length;
    if (codec == LG_CODEC_NONE)
        lg_buffer_append(out, content->data, content->length);
    for (size_t at = 0; codec != LG_CODEC_NONE && at < content->length; at += LG_ORC_BLOCK_SIZE) {
        size_t length = MIN(content->length - at, LG_ORC_BLOCK_SIZE);
        lg_buffer_extend(out, LG_ORC_CHUNK_HEADER);
        size_t start = out->length;
        lg_codec_compress(codec, content->data + at, length, out);
        bool is_stored = out->length - start >= length;
        if (is_stored) {
            out->length = start;
            lg_buffer_append(out, content->data + at, length);
        }
        uint32_t header = GUINT32_TO_LE((out->length - start) << 1 | is_stored);
        memcpy(out->data + start - LG_ORC_CHUNK_HEADER, &header, LG_ORC_CHUNK_HEADER);
    }
    return out->length - before;
}

void lg_orc_pack(LgBuffer *out, const ProtobufCMessage *message) {
    protobuf_c_message_pack(message, lg_buffer_extend(out, protobuf_c_message_get_packed_size(message)));
}

void lg_orc_pack_item(LgBuffer *out, const LgBuffer *item) {
    LgOrc__List list = LG_ORC__LIST__INIT;
    list.n_items = 1;
    list.items = &(ProtobufCBinaryData){item->length, (uint8_t *)item->data};
    lg_orc_pack(out, &list.base);
}
