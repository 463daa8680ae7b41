#include "mapping/formats/parquet/dictionary.h"

/* A number, or text of up to 15 bytes with its length, is its own key. Longer text has its hash and length. */
typedef struct {
    uint64_t low, high;
} Key;

enum { LONGEST_INLINE = sizeof(Key) - 1, SLOTS_PER_ENTRY = 4 };

void lg_dictionary_init(LgDictionary *dictionary, LgType type, LgArena *texts) {
    LgBuffer empty = {.pool = texts->pool};
    /* The seed keeps any fixed input from colliding. It has no bearing on the numbers. */
    uint64_t seed = (uint64_t)g_random_int() << 32 | g_random_int();
    *dictionary =
        (LgDictionary){.type = type, .values = empty, .texts = texts, .keys = empty, .slots = empty, .seed = seed};
}

void lg_dictionary_clear(LgDictionary *dictionary) {
    lg_buffer_clear(&dictionary->values);
    lg_buffer_clear(&dictionary->keys);
    lg_buffer_clear(&dictionary->slots);
    dictionary->count = dictionary->text_bytes = 0;
}

static inline uint64_t mix(Key key, uint64_t seed) {
    LgUint128 product = (LgUint128)(key.low ^ seed) * (key.high ^ seed ^ 0x9e3779b97f4a7c15);
    return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

static inline size_t first_slot(Key key, uint64_t seed, size_t mask) {
    return mix(key, seed) * 0x9e3779b97f4a7c15 >> 40 & mask;
}

static inline Key load_key(const void *bytes) {
    Key key;
    memcpy(&key, bytes, sizeof key);
    return key;
}

static inline Key key_of_view(LgView view, uint64_t seed) {
    static const uint64_t ones_then_zeros[4] = {UINT64_MAX, UINT64_MAX};
    if (view.length <= LONGEST_INLINE) {
        Key key = load_key(view.data), mask = load_key((const char *)ones_then_zeros + sizeof(Key) - view.length);
        return (Key){key.low & mask.low, (key.high & mask.high) | (uint64_t)view.length << 56};
    }
    uint64_t hash = seed;
    for (size_t at = 0; at + sizeof(Key) < view.length; at += sizeof(Key))
        hash = mix(load_key(view.data + at), hash);
    return (Key){mix(load_key(view.data + view.length - sizeof(Key)), hash), (uint64_t)0xff << 56 | view.length};
}

/* A slot holds an entry's number plus one, or 0. */
static void make_room(LgDictionary *dictionary, size_t extra) {
    lg_buffer_reserve(&dictionary->keys, extra * sizeof(Key));
    lg_buffer_reserve(&dictionary->values, extra * lg_type_width(dictionary->type));
    size_t n_slots = (size_t)1 << g_bit_storage((dictionary->count + extra) * SLOTS_PER_ENTRY - 1);
    if (n_slots * sizeof(uint16_t) <= dictionary->slots.length)
        return;

    dictionary->slots.length = 0;
    uint16_t *slots = lg_buffer_extend(&dictionary->slots, n_slots * sizeof *slots);
    memset(slots, 0, n_slots * sizeof *slots);
    const Key *keys = (const Key *)dictionary->keys.data;
    for (size_t entry = 0; entry < dictionary->count; entry++) {
        size_t slot = first_slot(keys[entry], dictionary->seed, n_slots - 1);
        while (slots[slot])
            slot = (slot + 1) & (n_slots - 1);
        slots[slot] = entry + 1;
    }
}

static inline void add_entry(LgDictionary *dictionary, LgStorage storage, Key key, const void *value) {
    size_t entry = dictionary->count++;
    ((Key *)dictionary->keys.data)[entry] = key;
    if (storage == LG_STORAGE_VIEW) {
        const LgView *view = value;
        char *copy = lg_arena_take(dictionary->texts, MAX(view->length, 1));
        lg_copy_padded(copy, view->data, view->length);
        ((LgView *)dictionary->values.data)[entry] = (LgView){copy, view->length};
        dictionary->text_bytes += view->length;
    } else {
        size_t width = storage == LG_STORAGE_INT128 ? 16 : 8;
        memcpy(dictionary->values.data + entry * width, value, width);
    }
}

/* Called with a constant `storage`, so that each gets a loop of its own. */
__attribute__((always_inline)) static inline void
add_values(LgDictionary *dictionary, LgStorage storage, const char *values, size_t count, uint16_t *restrict numbers) {
    uint16_t *slots = (uint16_t *)dictionary->slots.data;
    const Key *keys = (const Key *)dictionary->keys.data;
    const LgView *entries = (const LgView *)dictionary->values.data;
    const size_t mask = dictionary->slots.length / sizeof *slots - 1;
    const uint64_t seed = dictionary->seed;

    for (size_t i = 0; i < count; i++, values += storage == LG_STORAGE_INT64 ? 8 : 16) {
        const LgView *view = (const LgView *)values;
        Key key = {0};
        if (storage == LG_STORAGE_VIEW)
            key = key_of_view(*view, seed);
        else
            memcpy(&key, values, storage == LG_STORAGE_INT64 ? 8 : 16);

        size_t slot = first_slot(key, seed, mask), found;
        for (; (found = slots[slot]); slot = (slot + 1) & mask)
            if (G_LIKELY(keys[found - 1].low == key.low && keys[found - 1].high == key.high) &&
                (storage != LG_STORAGE_VIEW || view->length <= LONGEST_INLINE ||
                 memcmp(entries[found - 1].data, view->data, view->length) == 0))
                break;
        if (!found) {
            add_entry(dictionary, storage, key, values);
            found = slots[slot] = dictionary->count;
        }
        numbers[i] = found - 1;
    }
}

void lg_dictionary_add(LgDictionary *dictionary, const void *values, size_t count, uint16_t *numbers) {
    g_assert(dictionary->count + count <= LG_DICTIONARY_MAX_ENTRIES);
    if (!count)
        return;
    make_room(dictionary, count);
    LgStorage storage = lg_type_storage(dictionary->type);
    if (storage == LG_STORAGE_VIEW)
        add_values(dictionary, LG_STORAGE_VIEW, values, count, numbers);
    else if (storage == LG_STORAGE_INT128)
        add_values(dictionary, LG_STORAGE_INT128, values, count, numbers);
    else
        add_values(dictionary, LG_STORAGE_INT64, values, count, numbers);
    dictionary->keys.length = dictionary->count * sizeof(Key);
    dictionary->values.length = dictionary->count * lg_type_width(dictionary->type);
}
