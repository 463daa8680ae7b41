#include "mapping/formats/parquet/write_values.h"

enum { GROUP = 8 };

static void put_views(const LgView *views, size_t count, LgBuffer *out) {
    size_t size = count * sizeof views->length;
    for (size_t i = 0; i < count; i++)
        size += views[i].length;
    char *at = lg_buffer_extend(out, size);
    for (size_t i = 0; i < count; i++) {
        LgView view = views[i];
        memcpy(at, &view.length, sizeof view.length);
        at = lg_copy_padded(at + sizeof view.length, view.data, view.length);
    }
}

static void put_big_endian(const LgInt128 *values, size_t count, unsigned width, char *at) {
    for (size_t i = 0; i < count; i++, at += width) {
        LgUint128 raised = (LgUint128)values[i] << (128 - 8 * width);
        uint64_t halves[] = {GUINT64_TO_BE((uint64_t)(raised >> 64)), GUINT64_TO_BE((uint64_t)raised)};
        memcpy(at, halves, sizeof halves);
    }
}

static void put_fixed(const LgParquetLeaf *leaf, const void *values, size_t count, char *restrict at) {
    switch (leaf->physical) {
    case LG_PARQUET_BOOLEAN:
        for (size_t i = 0; i < count; i++)
            at[i] = (char)((const int64_t *)values)[i];
        break;
    case LG_PARQUET_INT32:
        for (size_t i = 0; i < count; i++)
            memcpy(at + 4 * i, &(int32_t){(int32_t)((const int64_t *)values)[i]}, 4);
        break;
    case LG_PARQUET_FLOAT:
        for (size_t i = 0; i < count; i++)
            memcpy(at + 4 * i, &(float){(float)((const double *)values)[i]}, 4);
        break;
    case LG_PARQUET_FIXED_LEN_BYTE_ARRAY:
        put_big_endian(values, count, leaf->width, at);
        break;
    default:
        memcpy(at, values, count * leaf->width);
    }
}

void lg_parquet_put_plain(const LgParquetLeaf *leaf, const void *values, size_t count, LgBuffer *out) {
    if (leaf->physical == LG_PARQUET_BYTE_ARRAY)
        put_views(values, count, out);
    else
        put_fixed(leaf, values, count, lg_buffer_extend(out, count * leaf->width));
}

static inline uint64_t load_four(const uint16_t *numbers) {
    uint64_t four;
    memcpy(&four, numbers, sizeof four);
    return four;
}

/* Closes the gaps between four 16-bit lanes: within each pair, and then between the pairs. */
static inline uint64_t pack_four(const uint16_t *numbers, unsigned width) {
    const uint64_t even = 0x0000ffff0000ffff, four = load_four(numbers);
    uint64_t pairs = (four & even) | (four & ~even) >> (16 - width);
    return (uint32_t)pairs | pairs >> 32 << 2 * width;
}

static void put_groups(const uint16_t *numbers, size_t n_groups, unsigned width, LgBuffer *out) {
    char *at = lg_buffer_extend(out, n_groups * width);
    for (size_t group = 0; group < n_groups; group++, numbers += GROUP, at += width) {
        uint64_t first = pack_four(numbers, width), second = pack_four(numbers + 4, width);
        uint64_t low = first | second << 1 << (4 * width - 1), high = second >> (64 - 4 * width);
        memcpy(at, &low, sizeof low);
        memcpy(at + sizeof low, &high, sizeof high);
    }
}

void lg_parquet_put_packed(uint16_t *numbers, size_t count, unsigned width, LgBuffer *out) {
    memset(numbers + count, 0, -count % GROUP * sizeof *numbers);
    put_groups(numbers, (count + GROUP - 1) / GROUP, width, out);
}

void lg_parquet_put_run(uint16_t number, size_t count, unsigned width, LgBuffer *out) {
    lg_buffer_append_varint(out, count << 1);
    lg_buffer_append(out, &number, (width + 7) / 8);
}

static void put_literals(uint16_t *numbers, size_t count, unsigned width, LgBuffer *out) {
    if (!count)
        return;
    lg_buffer_append_varint(out, (count + GROUP - 1) / GROUP << 1 | 1);
    lg_parquet_put_packed(numbers, count, width, out);
}

static inline bool starts_run(const uint16_t *numbers, size_t length) {
    uint64_t repeated = *numbers * (uint64_t)0x0001000100010001, different = 0;
    for (size_t i = 0; i < length && !different; i += GROUP)
        different = (load_four(numbers + i) ^ repeated) | (load_four(numbers + i + 4) ^ repeated);
    return !different;
}

/* Runs are looked for only where a group would begin, which costs a few bits and saves looking at each number. */
void lg_parquet_put_hybrid(uint16_t *numbers, size_t count, unsigned width, LgBuffer *out) {
    size_t shortest_run = width < 4 ? 4 * GROUP : GROUP; /* Any shorter, and its header costs more than it saves. */
    size_t written = 0, at = 0;
    while (at + shortest_run <= count) {
        if (!starts_run(numbers + at, shortest_run)) {
            at += GROUP;
            continue;
        }
        size_t end = at + shortest_run;
        while (end < count && numbers[end] == numbers[at])
            end++;
        put_literals(numbers + written, at - written, width, out);
        lg_parquet_put_run(numbers[at], end - at, width, out);
        written = at = end;
    }
    put_literals(numbers + written, count - written, width, out);
}
