/* JSON's grammar, with NaN and Infinity as Python writes them. Text is followed by a NUL and LG_PADDING readable bytes.
 * Each call starts on the first byte of its token and gives the byte after it, or NULL if the text is malformed. */
#pragma once
#include "mapping/column/arena.h"
#include "mapping/column/type.h"
#include "mapping/formats/json/bytes.h"

/* Why a call gave NULL. */
typedef struct {
    const char *at, *what;
} LgJsonFlaw;

static inline bool lg_json_is_space(char c) {
    return G_UNLIKELY((unsigned char)c <= ' ') && (c == ' ' || c == '\n' || c == '\r' || c == '\t');
}

static inline const char *lg_json_skip_space(const char *at) {
    while (lg_json_is_space(*at))
        at++;
    return at;
}

/* The next quote, backslash, control character or byte that is not ASCII. */
static inline const char *lg_json_skip_plain(const char *at) {
    for (;; at += sizeof(LgJsonBytes)) {
        LgJsonBytes bytes = lg_json_load(at);
        uint32_t special = lg_json_bits((bytes == '"') | (bytes == '\\') | (bytes < ' '));
        if (special)
            return at + __builtin_ctz(special);
    }
}

/* A string's text, which is copied into `arena` only if it has escapes. */
const char *lg_json_any_string(const char *at, LgArena *arena, LgView *out);

static inline const char *lg_json_string(const char *at, LgArena *arena, LgView *out) {
    const char *end = lg_json_skip_plain(at + 1);
    *out = (LgView){at + 1, end - at - 1};
    return G_LIKELY(*end == '"') ? end + 1 : lg_json_any_string(at, arena, out);
}

/* A key and its colon. Gives the start of the value. */
static inline const char *lg_json_key(const char *at, LgArena *arena, LgView *out) {
    if (*at != '"' || !(at = lg_json_string(at, arena, out)) || *(at = lg_json_skip_space(at)) != ':')
        return NULL;
    return lg_json_skip_space(at + 1);
}

/* Whether the text is a colon after this key, which is padded and needs no escapes; no text is a key of UINT32_MAX
 * bytes. It stops at a difference, so it never passes the text's padding. */
static inline bool lg_json_is_key(const char *at, LgView key) {
    if (*at++ != '"' || key.length == UINT32_MAX)
        return false;
    for (size_t done = 0;; done += sizeof(LgJsonBytes)) {
        uint32_t differences = lg_json_bits(lg_json_load(at + done) != lg_json_load(key.data + done));
        if (differences)
            return done + __builtin_ctz(differences) == key.length && memcmp(at + key.length, "\":", 2) == 0;
        if (done >= key.length)
            return false;
    }
}

/* After a member or an element: moves to the next one, or else to what should be the closing bracket. */
static inline bool lg_json_more(const char **at) {
    *at = lg_json_skip_space(*at);
    if (**at != ',')
        return false;
    *at = lg_json_skip_space(*at + 1);
    return true;
}

typedef struct {
    uint64_t digits; /* Without the sign and point. Means nothing if there are more than 19. */
    unsigned n_whole, n_places;
    bool negative;
    bool floating; /* It has an exponent, or is NaN or Infinity. */
} LgJsonNumber;

const char *lg_json_exponent(const char *at);
const char *lg_json_not_finite(const char *at);

static inline const char *lg_json_digits(const char *at, uint64_t *digits) {
    for (unsigned digit; (digit = (unsigned char)*at - '0') < 10; at++)
        *digits = *digits * 10 + digit;
    return at;
}

static inline const char *lg_json_number(const char *at, LgJsonNumber *out) {
    *out = (LgJsonNumber){.negative = *at == '-'};
    const char *start = at + out->negative;
    at = lg_json_digits(start, &out->digits);
    out->n_whole = at - start;
    if (G_UNLIKELY(!out->n_whole || (*start == '0' && out->n_whole > 1))) {
        out->floating = true;
        return lg_json_not_finite(start);
    }
    if (*at == '.') {
        start = at + 1;
        at = lg_json_digits(start, &out->digits);
        if (!(out->n_places = at - start))
            return NULL;
    }
    out->floating = (*at | ' ') == 'e';
    return G_UNLIKELY(out->floating) ? lg_json_exponent(at) : at;
}

/* These two are false unless the type keeps all that the number says. */
static inline bool lg_json_to_int64(LgJsonNumber number, int64_t *out) {
    *out = (int64_t)(number.negative ? 0 - number.digits : number.digits);
    return !number.floating && !number.n_places && number.n_whole < 20 &&
           number.digits <= (uint64_t)INT64_MAX + number.negative;
}

bool lg_json_to_double(LgJsonNumber number, LgView text, double *out);

/* Checks any value, in which objects and arrays may lie `depth` deep. */
const char *lg_json_skip(const char *at, unsigned depth, LgJsonFlaw *flaw);

/* A well-formed value without the spaces between its tokens. */
LgView lg_json_compact(LgView value, LgArena *arena);

/* For tables whose keys point to an LgView. */
guint lg_json_key_hash(gconstpointer key);
gboolean lg_json_key_equal(gconstpointer left, gconstpointer right);
