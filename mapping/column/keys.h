/* Keys as bytes that are equal when the values are, and in the values' order. NULL equals NULL and is highest; -0.0 is
 * 0.0; NaN equals itself and is above every number; text is ordered by its bytes. No key begins with another key of the
 * same fields, so keys joined end to end are a key too. */
#pragma once
#include <string.h>

#include "mapping/column/batch.h"
#include "mapping/column/schema.h"

typedef struct {
    size_t column; /* In the batch. */
    LgType type;   /* To compare in: the column's own, or what lg_key_common_type() gave. */
    bool descending;
} LgKeyField;

/* The type in which values of two types can be compared, if there is one. */
bool lg_key_common_type(LgType one, LgType other, LgType *common);

/* Each row's key, in the arena; with no fields, empty ones. They mean nothing if the context has been stopped. Cells
 * not yet read are read, which may reject rows. `null` is set in a key that has a NULL field. */
LgView *lg_keys_encode(LgContext *context, LgBatch *batch, const LgKeyField *fields, size_t n_fields);

/* Whether a key gives back all that is needed of a field that is in its column's own type, just as it was. */
bool lg_key_is_reversible(LgKeyField field, LgNeed need);

/* Sets the columns of `batch` that `keys` begin with, given as reversible `fields`. It moves each key past them. Text
 * may point into the keys. */
void lg_keys_decode(LgContext *context, LgBatch *batch, const LgKeyField *fields, size_t n_fields, const char **keys);

/* A key that orders rows by a number, such as their position. It is written to `room`. */
#define LG_NUMBER_KEY_ROOM (sizeof(uint64_t) + LG_PADDING)
static inline LgView lg_key_of_number(uint64_t number, char *room) {
    number = GUINT64_TO_BE(number);
    return (LgView){memcpy(room, &number, sizeof number), sizeof number};
}

/* The eight bytes from `at` on, which is within the key or at its end, as a number that is ordered as they are. */
static inline uint64_t lg_key_word(LgView key, size_t at) {
    uint64_t word;
    memcpy(&word, key.data + at, sizeof word);
    size_t left = key.length - at;
    return GUINT64_FROM_BE(word) & (left >= sizeof word ? UINT64_MAX : ~(UINT64_MAX >> (left * 8)));
}

static inline int lg_key_compare(LgView a, LgView b) {
    int order = memcmp(a.data, b.data, MIN(a.length, b.length));
    return order ? order : (a.length > b.length) - (a.length < b.length);
}

static inline bool lg_key_equal(LgView a, LgView b) {
    if (a.length != b.length)
        return false;
    for (size_t at = 0; at < a.length; at += sizeof(uint64_t)) {
        uint64_t one, other;
        memcpy(&one, a.data + at, sizeof one);
        memcpy(&other, b.data + at, sizeof other);
        uint64_t unlike = GUINT64_FROM_LE(one ^ other);
        if (a.length - at <= sizeof unlike)
            return !(unlike << 8 * (sizeof unlike - (a.length - at)));
        if (unlike)
            return false;
    }
    return true;
}

/* The same in every run. Partitions go by its high bits, so a table should go by the low ones. */
static inline uint64_t lg_key_hash(LgView key) {
    const uint64_t odd = 0x9e3779b97f4a7c15;
    uint64_t hash = odd + key.length;
    for (size_t at = 0; at < key.length; at += sizeof hash) {
        LgUint128 product = (LgUint128)(hash ^ lg_key_word(key, at)) * 0xd6e8feb86659fd93;
        hash = (uint64_t)product ^ (uint64_t)(product >> 64);
    }
    hash *= odd;
    return hash ^ hash >> 32;
}
