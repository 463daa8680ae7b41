#include "mapping/formats/dictionary.h"

#include "mapping/column/context.h"

/* A number, or text of up to 15 bytes with its length, is its own key. Longer text has its hash and length. */
typedef struct {
    uint64_t low, high;
} Key;

enum {
    LONGEST_INLINE = sizeof(Key) - 1,
    SLOTS_PER_ENTRY = 4,
    STRIDE = 256,
    LEAST_WINDOW = 1 << 11,
    MOST_WINDOW = 1 << 17
};

/* No entry has this number. */
enum { UNKNOWN = LG_DICTIONARY_MAX_ENTRIES };

/* Marks the key of longer text. */
#define HASHED ((uint64_t)0xff << 56)

void lg_dictionary_init(LgDictionary *dictionary, LgType type, LgArena *texts) {
    LgBuffer empty = {.pool = texts->pool};
    /* The seed keeps any fixed input from colliding. It has no bearing on the numbers. */
    uint64_t seed = (uint64_t)g_random_int() << 32 | g_random_int();
    *dictionary = (LgDictionary){.type = type,
                                 .values = empty,
                                 .texts = texts,
                                 .keys = empty,
                                 .slots = empty,
                                 .seed = seed,
                                 .known = empty,
                                 .window = empty};
}

void lg_dictionary_clear(LgDictionary *dictionary) {
    lg_buffer_clear(&dictionary->values);
    lg_buffer_clear(&dictionary->keys);
    lg_buffer_clear(&dictionary->slots);
    lg_buffer_clear(&dictionary->known);
    lg_buffer_clear(&dictionary->window);
    dictionary->is_spread = false;
    dictionary->count = dictionary->text_bytes = dictionary->known_id = 0;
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
    return (Key){mix(load_key(view.data + view.length - sizeof(Key)), hash), HASHED | view.length};
}

/* Entries are counted from 1 in `slots` and `keys`. An empty slot holds 0, whose key no value has: as a decimal
 * it has 39 digits. */
static void make_room(LgDictionary *dictionary, size_t extra) {
    if (!dictionary->keys.length)
        lg_buffer_append(&dictionary->keys, &(Key){.high = UINT64_MAX << 63}, sizeof(Key));
    lg_buffer_reserve(&dictionary->keys, extra * sizeof(Key));
    lg_buffer_reserve(&dictionary->values, extra * lg_type_width(dictionary->type));
    size_t n_slots = (size_t)1 << g_bit_storage((dictionary->count + extra) * SLOTS_PER_ENTRY - 1);
    if (n_slots * sizeof(uint16_t) <= dictionary->slots.length)
        return;

    dictionary->slots.length = 0;
    uint16_t *slots = lg_buffer_extend(&dictionary->slots, n_slots * sizeof *slots);
    memset(slots, 0, n_slots * sizeof *slots);
    const Key *keys = (const Key *)dictionary->keys.data;
    for (size_t entry = 1; entry <= dictionary->count; entry++) {
        size_t slot = first_slot(keys[entry], dictionary->seed, n_slots - 1);
        while (slots[slot])
            slot = (slot + 1) & (n_slots - 1);
        slots[slot] = entry;
    }
}

static void make_keys(const LgDictionary *dictionary, const void *values, size_t count, Key *restrict keys) {
    LgStorage storage = lg_type_storage(dictionary->type);
    if (storage == LG_STORAGE_INT128) {
        memcpy(keys, values, count * sizeof *keys);
    } else if (storage == LG_STORAGE_VIEW) {
        for (size_t i = 0; i < count; i++)
            keys[i] = key_of_view(((const LgView *)values)[i], dictionary->seed);
    } else {
        for (size_t i = 0; i < count; i++) {
            keys[i].high = 0;
            memcpy(&keys[i].low, (const char *)values + i * sizeof keys->low, sizeof keys->low);
        }
    }
}

static inline bool same_key(Key a, Key b) {
    return !((a.low ^ b.low) | (a.high ^ b.high));
}

/* For text that is too long to be its own key, and as long as `other`. */
static inline bool same_long_text(const char *other, LgView view) {
    size_t last = view.length - sizeof(Key);
    if (last > sizeof(Key))
        return memcmp(other, view.data, view.length) == 0;
    return same_key(load_key(other), load_key(view.data)) &&
           same_key(load_key(other + last), load_key(view.data + last));
}

/* Numbers the values that are in their first slot, and leaves the others UNKNOWN. With no branch to mispredict, the
 * cache misses of one value overlap those of the next. */
static void find_at_once(const LgDictionary *dictionary, const Key *wanted, size_t count, uint16_t *restrict numbers) {
    const uint16_t *slots = (const uint16_t *)dictionary->slots.data;
    const Key *keys = (const Key *)dictionary->keys.data;
    const size_t mask = dictionary->slots.length / sizeof *slots - 1;
    const uint64_t seed = dictionary->seed;
    const uint64_t most_exact = lg_type_storage(dictionary->type) == LG_STORAGE_VIEW ? HASHED - 1 : UINT64_MAX;

    uint32_t firsts[STRIDE];
    for (size_t i = 0; i < count; i++) {
        firsts[i] = first_slot(wanted[i], seed, mask);
        __builtin_prefetch(&slots[firsts[i]]);
    }
    for (size_t i = 0; i < count; i++) {
        numbers[i] = slots[firsts[i]];
        __builtin_prefetch(&keys[numbers[i]]);
    }
    for (size_t i = 0; i < count; i++) {
        bool missed = !same_key(keys[numbers[i]], wanted[i]) | (wanted[i].high > most_exact);
        numbers[i] = (numbers[i] - 1) | -missed;
    }
}

static size_t list_unknown(const uint16_t *numbers, size_t count, uint16_t *restrict rows) {
    uint16_t any = 0;
    for (size_t i = 0; i < count; i++)
        any |= numbers[i] == UNKNOWN;
    size_t n_rows = 0;
    for (size_t i = 0; any && i < count; i++) {
        rows[n_rows] = i;
        n_rows += numbers[i] == UNKNOWN;
    }
    return n_rows;
}

static inline void add_entry(LgDictionary *dictionary, Key key, const LgView *view) {
    if (view) {
        char *copy = lg_arena_take(dictionary->texts, view->length);
        lg_copy_padded(copy, view->data, view->length);
        ((LgView *)dictionary->values.data)[dictionary->count] = (LgView){copy, view->length};
        dictionary->text_bytes += view->length;
    } else { /* A number's key begins with the number. What goes past its end falls in the padding. */
        memcpy(dictionary->values.data + dictionary->count * lg_type_width(dictionary->type), &key, sizeof key);
    }
    ((Key *)dictionary->keys.data)[++dictionary->count] = key;
}

static void find_or_add(LgDictionary *dictionary, const void *values, const Key *wanted, const uint16_t *rows,
                        size_t n_rows, uint16_t *restrict numbers) {
    uint16_t *slots = (uint16_t *)dictionary->slots.data;
    const Key *keys = (const Key *)dictionary->keys.data;
    const LgView *entries = (const LgView *)dictionary->values.data, *views = values;
    const size_t mask = dictionary->slots.length / sizeof *slots - 1;
    const bool is_view = lg_type_storage(dictionary->type) == LG_STORAGE_VIEW;

    for (size_t i = 0; i < n_rows; i++) {
        size_t row = rows[i], slot = first_slot(wanted[row], dictionary->seed, mask), entry;
        for (; (entry = slots[slot]); slot = (slot + 1) & mask)
            if (same_key(keys[entry], wanted[row]) &&
                (!is_view || wanted[row].high < HASHED || same_long_text(entries[entry - 1].data, views[row])))
                break;
        if (!entry) {
            add_entry(dictionary, wanted[row], is_view ? &views[row] : NULL);
            entry = slots[slot] = dictionary->count;
        }
        numbers[row] = entry - 1;
    }
}

static void add_hashed(LgDictionary *dictionary, const void *values, size_t count, uint16_t *numbers) {
    Key wanted[STRIDE];
    uint16_t rest[STRIDE];
    make_keys(dictionary, values, count, wanted);
    find_at_once(dictionary, wanted, count, numbers);
    find_or_add(dictionary, values, wanted, rest, list_unknown(numbers, count, rest), numbers);
}

/* Makes an empty window with room on both sides of the values, and twice the size of any before, unless it would be
 * too large. */
static bool open_window(LgDictionary *dictionary, const int64_t *values, size_t count) {
    int64_t least = *values, greatest = *values;
    for (size_t i = 0; i < count; i++) {
        least = MIN(least, values[i]);
        greatest = MAX(greatest, values[i]);
    }
    uint64_t range = MIN((uint64_t)greatest - (uint64_t)least, MOST_WINDOW);
    size_t before = dictionary->window.length / sizeof(uint16_t);
    size_t size = MAX((size_t)1 << g_bit_storage(range + range / 4), MAX(2 * before, LEAST_WINDOW));
    if (size > MOST_WINDOW)
        return false;
    dictionary->window.length = 0;
    memset(lg_buffer_extend(&dictionary->window, size * sizeof(uint16_t)), 0xff, size * sizeof(uint16_t));
    dictionary->window_start = (uint64_t)least - (size - range) / 2;
    return true;
}

/* Dates, counts and codes lie close together, so each can have a slot of its own in a window. */
static void add_near(LgDictionary *dictionary, const uint64_t *values, size_t count, uint16_t *restrict numbers) {
    uint64_t offsets = 0;
    for (size_t i = 0; i < count; i++)
        offsets |= values[i] - dictionary->window_start;
    if (offsets >= dictionary->window.length / sizeof *numbers &&
        !open_window(dictionary, (const int64_t *)values, count)) {
        dictionary->is_spread = true;
        add_hashed(dictionary, values, count, numbers);
        return;
    }
    uint16_t *window = (uint16_t *)dictionary->window.data;
    const uint64_t start = dictionary->window_start;
    for (size_t i = 0; i < count; i++)
        numbers[i] = window[values[i] - start];

    uint16_t rest[STRIDE];
    Key wanted[STRIDE];
    size_t n_rest = list_unknown(numbers, count, rest);
    for (size_t i = 0; i < n_rest; i++)
        wanted[rest[i]] = (Key){values[rest[i]]};
    find_or_add(dictionary, values, wanted, rest, n_rest, numbers);
    for (size_t i = 0; i < n_rest; i++)
        window[values[rest[i]] - start] = numbers[rest[i]];
}

void lg_dictionary_add(LgDictionary *dictionary, const void *values, size_t count, uint16_t *numbers) {
    g_assert(dictionary->count + count <= LG_DICTIONARY_MAX_ENTRIES);
    if (!count)
        return;
    make_room(dictionary, count);
    size_t width = lg_type_width(dictionary->type);
    for (size_t first = 0; first < count; first += STRIDE) {
        const void *some = (const char *)values + first * width;
        if (lg_type_storage(dictionary->type) == LG_STORAGE_INT64 && !dictionary->is_spread)
            add_near(dictionary, some, MIN(STRIDE, count - first), numbers + first);
        else
            add_hashed(dictionary, some, MIN(STRIDE, count - first), numbers + first);
    }
    dictionary->keys.length = (dictionary->count + 1) * sizeof(Key);
    dictionary->values.length = dictionary->count * width;
}

const void *lg_dictionary_pick(LgType type, const void *entries, const uint32_t *indexes, size_t count,
                               LgBuffer *scratch) {
    char *values = lg_buffer_reserve(scratch, count * lg_type_width(type));
    if (lg_type_width(type) == 8)
        for (size_t i = 0; i < count; i++)
            memcpy(values + 8 * i, (const char *)entries + 8 * (size_t)indexes[i], 8);
    else
        for (size_t i = 0; i < count; i++)
            memcpy(values + 16 * i, (const char *)entries + 16 * (size_t)indexes[i], 16);
    return values;
}

void lg_dictionary_add_indexed(LgDictionary *dictionary, LgEntries entries, const uint32_t *indexes, size_t count,
                               uint16_t *numbers, LgBuffer *scratch) {
    uint16_t *known = lg_buffer_reserve(&dictionary->known, entries.count * sizeof *known);
    if (!entries.id || entries.id != dictionary->known_id)
        memset(known, 0xff, entries.count * sizeof *known);
    dictionary->known_id = entries.id;

    uint32_t fresh[LG_BATCH_ROWS];
    size_t n_fresh = 0;
    for (size_t i = 0; i < count; i++)
        if (known[indexes[i]] == UNKNOWN) {
            known[indexes[i]] = 0; /* So that it is listed once. */
            fresh[n_fresh++] = indexes[i];
        }
    if (n_fresh)
        lg_dictionary_add(dictionary, lg_dictionary_pick(dictionary->type, entries.values, fresh, n_fresh, scratch),
                          n_fresh, numbers);
    for (size_t i = 0; i < n_fresh; i++)
        known[fresh[i]] = numbers[i];
    for (size_t i = 0; i < count; i++)
        numbers[i] = known[indexes[i]];
}
