/* States have room for the largest values, but most hold small ones, and touching memory is the chief cost of many
 * groups. So each 64-bit word is stored without its leading zeros or ones. A row has a byte for each pair of words,
 * which tells their lengths; then the words; then the bytes of each blob. */
#include "mapping/group/shape.h"

enum { WORD = sizeof(uint64_t), PAIR = 2 * WORD, LENGTH_BITS = 4 };

LgGroupShape lg_group_shape_new(void) {
    return (LgGroupShape){.blobs = g_array_new(FALSE, FALSE, sizeof(size_t)), .idle = g_array_new(FALSE, TRUE, 1)};
}

void lg_group_shape_clear(LgGroupShape *shape) {
    g_array_unref(shape->blobs);
    g_array_unref(shape->idle);
}

size_t lg_group_shape_add(LgGroupShape *shape, size_t size, bool has_blob) {
    size_t offset = shape->used;
    shape->used += (size + WORD - 1) / WORD * WORD;
    shape->size = (shape->used + PAIR - 1) / PAIR * PAIR;
    g_array_set_size(shape->idle, shape->size);
    if (has_blob) {
        g_array_append_val(shape->blobs, offset);
        LgBlob *idle = memset(shape->idle->data + offset, 0xff, sizeof *idle);
        idle->length = 0;
    }
    return offset;
}

static inline uint64_t load(const char *at) {
    uint64_t word = 0;
    memcpy(&word, at, WORD);
    return word;
}

/* Moves the sign to the lowest bit, and gives how many bytes it takes then. */
static inline unsigned put_word(char **at, uint64_t word) {
    if (!word) /* The same words are zero in most groups, so this is foreseen. */
        return 0;
    word = word << 1 ^ -(word >> 63);
    /* Counting from the high end takes an instruction that is several times slower on some processors. */
    unsigned length = WORD - (unsigned)__builtin_ctzll(GUINT64_SWAP_LE_BE(word)) / 8;
    memcpy(*at, &(uint64_t){GUINT64_TO_LE(word)}, WORD);
    *at += length;
    return length;
}

static inline unsigned length_at(const char *row, size_t offset) {
    return (guint8)row[offset / PAIR] >> (offset & WORD ? LENGTH_BITS : 0) & ((1 << LENGTH_BITS) - 1);
}

static inline void take_word(const char **at, unsigned length, char *to) {
    static const uint64_t masks[] = {
        0, 0xff, 0xffff, 0xffffff, 0xffffffff, 0xffffffffff, 0xffffffffffff, 0xffffffffffffff, UINT64_MAX};
    uint64_t word = GUINT64_FROM_LE(load(*at)) & masks[length];
    memcpy(to, &(uint64_t){word >> 1 ^ -(word & 1)}, WORD);
    *at += length;
}

void lg_group_write(const LgGroupShape *shape, LgView key, const char *states, LgBuffer *out) {
    const size_t *blobs = (size_t *)shape->blobs->data;
    const char *idle = shape->idle->data;
    size_t n_blobs = shape->blobs->len, size = shape->size, most = size / PAIR + size;
    for (size_t i = 0; i < n_blobs; i++)
        most += ((const LgBlob *)(states + blobs[i]))->length;

    LgRecord *record = lg_buffer_extend(out, sizeof *record + key.length + most);
    char *row = lg_copy_padded(record->bytes, key.data, key.length), *lengths = row, *end = row + size / PAIR;
    for (size_t at = 0; at < size; at += PAIR) {
        unsigned first = put_word(&end, load(states + at) & ~load(idle + at));
        unsigned second = put_word(&end, load(states + at + WORD) & ~load(idle + at + WORD));
        *lengths++ = (char)(first | second << LENGTH_BITS);
    }
    for (size_t i = 0; i < n_blobs; i++) {
        const LgBlob *blob = (const LgBlob *)(states + blobs[i]);
        if (blob->length)
            end = lg_copy_padded(end, blob->data, blob->length);
    }
    record->key_length = key.length;
    record->row_length = end - row;
    out->length = end - out->data;
}

uint64_t lg_group_read_word(const LgGroupShape *shape, const char *row, size_t offset) {
    const char *next = row + shape->size / PAIR;
    for (size_t at = 0; at < offset; at += WORD)
        next += length_at(row, at);
    uint64_t word = 0;
    take_word(&next, length_at(row, offset), (char *)&word);
    return word;
}

void lg_group_read(const LgGroupShape *shape, const char *row, char *states) {
    size_t size = shape->size;
    const char *next = row + size / PAIR;
    for (size_t at = 0; at < size; at += PAIR) {
        unsigned first = length_at(row, at), second = length_at(row, at + WORD);
        take_word(&next, first, states + at);
        take_word(&next, second, states + at + WORD);
    }
    for (guint i = 0; i < shape->blobs->len; i++) {
        LgBlob *blob = (LgBlob *)(states + g_array_index(shape->blobs, size_t, i));
        blob->data = (char *)next;
        blob->capacity = blob->length;
        next += blob->length;
    }
}
