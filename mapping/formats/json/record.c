#include "mapping/formats/json/record.h"

#include "mapping/formats/text/likeness.h"

enum { WAY_SKIP = LG_JSON_STRUCT + 1, WAY_CELL, FEW_KEYS = 16 };

/* One column, as it grows. */
typedef struct Builder Builder;
struct Builder {
    const LgJsonShape *shape;
    unsigned way, width, depth;
    bool has_nulls;
    uint32_t count, capacity;
    uint32_t n_objects; /* Of a struct: the entries that each of its children has. */
    char *values;
    uint64_t *valid;
    LgView *raw;
    LgView key;        /* Its length is past any match if the key needs escapes. */
    Builder *follower; /* The member that came after it last time; */
    Builder *leader;   /* and its own member that came first. */
    Builder *children;
    size_t n_children;
};

struct LgJsonParser {
    LgArena *arena;
    LgView repeated;
    size_t n_missing;
    Builder root;
};

static void resize(LgArena *arena, Builder *builder, size_t capacity) {
    char *values = lg_arena_take(arena, capacity * builder->width);
    size_t n_words = lg_bits_words(MAX(capacity, LG_BATCH_ROWS));
    uint64_t *valid = memset(lg_arena_new(arena, uint64_t, n_words), 0xff, n_words * sizeof *valid);
    if (builder->count) {
        memcpy(values, builder->values, (size_t)builder->count * builder->width);
        memcpy(valid, builder->valid, lg_bits_words(builder->count) * sizeof *valid);
    }
    builder->values = values;
    builder->valid = valid;
    builder->capacity = capacity;
}

static void start_children(LgArena *arena, Builder *builder, const LgJsonWant *wants, size_t capacity);

static void start(LgArena *arena, Builder *builder, const LgJsonShape *shape, LgJsonWant want, unsigned depth,
                  size_t capacity) {
    *builder = (Builder){shape, shape->way, lg_type_width(shape->type), depth, .key = shape->key};
    builder->key.length = shape->plain_key ? shape->key.length : UINT32_MAX;
    if (want == LG_JSON_SKIP || want == LG_JSON_CELLS) {
        builder->way = want == LG_JSON_SKIP ? WAY_SKIP : WAY_CELL;
        builder->width = want == LG_JSON_SKIP ? 0 : sizeof(LgView);
    } else if (lg_type_is_nested(shape->type)) {
        start_children(arena, builder, NULL, MIN(capacity, 64));
    } else if (want == LG_JSON_VALUES_AND_CELLS && shape->way >= LG_JSON_DECIMAL && shape->way <= LG_JSON_DOUBLE) {
        builder->raw = lg_arena_new(arena, LgView, capacity);
    }
    resize(arena, builder, capacity);
}

static void start_children(LgArena *arena, Builder *builder, const LgJsonWant *wants, size_t capacity) {
    static const LgJsonShape map_key = {.way = LG_JSON_STRING, .type = {LG_TEXT}};
    const LgJsonShape *shape = builder->shape;
    size_t count = shape->way == LG_JSON_STRUCT ? shape->members->len : shape->way == LG_JSON_MAP ? 2 : 1;
    builder->n_children = count;
    builder->children = lg_arena_new(arena, Builder, count);
    builder->leader = count ? builder->children : NULL;
    for (size_t i = 0; i < count; i++) {
        const LgJsonShape *child = shape->way == LG_JSON_STRUCT ? shape->members->pdata[i]
                                   : shape->way == LG_JSON_LIST ? shape->element
                                   : i                          ? shape->any_member
                                                                : &map_key;
        start(arena, &builder->children[i], child, wants ? wants[i] : LG_JSON_VALUES, builder->depth - 1, capacity);
        builder->children[i].follower = &builder->children[(i + 1) % count];
    }
}

LgJsonParser *lg_json_parser_new(const LgJsonShape *root, const LgJsonWant *wants, size_t n_rows, LgContext *context) {
    LgJsonParser *parser = lg_arena_new(&context->arena, LgJsonParser, 1);
    *parser = (LgJsonParser){&context->arena, .root = {root, .depth = LG_MAX_NESTING + 1}};
    start_children(parser->arena, &parser->root, wants, n_rows);
    return parser;
}

static inline void *add_entry(LgJsonParser *parser, Builder *builder) {
    if (G_UNLIKELY(builder->count == builder->capacity))
        resize(parser->arena, builder, (size_t)builder->capacity * 4);
    return builder->values + (size_t)builder->count++ * builder->width;
}

static void make_last_null(Builder *builder, void *slot) {
    const LgView no_cell = {lg_view_empty.data, 0, true};
    builder->has_nulls = true;
    lg_bits_unset(builder->valid, builder->count - 1);
    if (builder->raw)
        builder->raw[builder->count - 1] = no_cell;
    if (builder->way == WAY_CELL)
        *(LgView *)slot = no_cell;
    else if (builder->width && builder->shape->type.id == LG_TEXT)
        *(LgView *)slot = lg_view_empty;
    else
        memset(slot, 0, builder->width);
}

static inline bool to_decimal(LgType type, LgJsonNumber number, LgView text, void *slot) {
    LgInt128 value;
    if (number.floating || number.n_places > type.scale)
        return false;
    if (G_LIKELY(number.n_whole + number.n_places < 20 && number.n_whole + type.scale <= type.precision)) {
        value = number.digits;
        if (number.n_places < type.scale)
            value *= lg_power_of_ten(type.scale - number.n_places);
        value = (value ^ -(LgInt128)number.negative) + number.negative; /* Signs are too mixed for a branch. */
    } else if (lg_parse_decimal(text.data, text.length, type.precision, type.scale, &value) != LG_PARSED_EXACT) {
        return false;
    }
    if (type.precision > LG_MAX_NARROW_PRECISION)
        *(LgInt128 *)slot = value;
    else
        *(int64_t *)slot = (int64_t)value;
    return true;
}

static inline const char *read_integer(const char *at, int64_t *slot) {
    LgJsonNumber number;
    const char *end = lg_json_number(at, &number);
    return end && lg_json_to_int64(number, slot) ? end : NULL;
}

static const char *read_any_fraction(const Builder *builder, const char *at, void *slot) {
    LgJsonNumber number;
    const char *end = lg_json_number(at, &number);
    if (!end)
        return NULL;
    LgView text = {at, end - at};
    if (builder->shape->by_likeness && !number.floating && lg_likeness(text) == LG_UNLIKE_DOUBLE)
        return NULL;
    if (builder->way == LG_JSON_DOUBLE)
        return lg_json_to_double(number, text, slot) ? end : NULL;
    return to_decimal(builder->shape->type, number, text, slot) ? end : NULL;
}

static inline bool read_plain(const Builder *builder, const char *at, const LgPlainNumber *plain, void *slot) {
    if (builder->way == LG_JSON_DOUBLE)
        return builder->shape->by_likeness ? lg_plain_to_like_double(plain, slot) : lg_plain_to_double(plain, slot);
    LgJsonNumber number = {lg_plain_digits(plain), plain->n_whole, plain->n_places, plain->negative,
                           plain->has_exponent};
    return to_decimal(builder->shape->type, number, (LgView){at, plain->end - at}, slot);
}

static inline const char *read_fraction(Builder *builder, const char *at, void *slot) {
    LgPlainNumber plain;
    const char *end = G_LIKELY(lg_plain_scan(at, SIZE_MAX, '.', &plain) && read_plain(builder, at, &plain, slot))
                          ? plain.end
                          : read_any_fraction(builder, at, slot);
    if (end && builder->raw)
        builder->raw[builder->count - 1] = (LgView){at, end - at};
    return end;
}

static const char *read_json(LgJsonParser *parser, const Builder *builder, const char *at, LgView *slot) {
    LgJsonFlaw flaw;
    const char *end = lg_json_skip(at, builder->depth, &flaw);
    if (end && builder->width)
        *slot = lg_json_compact((LgView){at, end - at}, parser->arena);
    return end;
}

static const char *read_nested(LgJsonParser *parser, Builder *builder, const char *at, LgSpan *slot);

static inline __attribute__((always_inline)) const char *read_present(LgJsonParser *parser, Builder *builder,
                                                                      const char *at, void *slot) {
    switch (builder->way) {
    case LG_JSON_NOTHING:
        return NULL;
    case LG_JSON_BOOLEAN:
        *(int64_t *)slot = *at == 't';
        return memcmp(at, "true", 4) == 0 || memcmp(at, "false", 5) == 0 ? at + 4 + (*at == 'f') : NULL;
    case LG_JSON_INT64:
        return read_integer(at, slot);
    case LG_JSON_DECIMAL:
    case LG_JSON_DOUBLE:
        return read_fraction(builder, at, slot);
    case LG_JSON_STRING:
        return *at == '"' ? lg_json_string(at, parser->arena, slot) : NULL;
    case WAY_CELL:
        return *at == '"' ? lg_json_string(at, parser->arena, slot) : read_json(parser, builder, at, slot);
    case LG_JSON_MIXED:
    case WAY_SKIP:
        return read_json(parser, builder, at, slot);
    default:
        return read_nested(parser, builder, at, slot);
    }
}

/* Adds one entry even if it fails, so that the columns stay in step. */
static inline __attribute__((always_inline)) const char *read_value(LgJsonParser *parser, Builder *builder,
                                                                    const char *at) {
    void *slot = add_entry(parser, builder);
    bool is_null = memcmp(at, "null", 4) == 0;
    at = is_null ? at + 4 : read_present(parser, builder, at, slot);
    if (is_null || !at)
        make_last_null(builder, slot);
    return at;
}

/* Tries `*guess` first, and corrects it. */
static inline const char *read_key(LgJsonParser *parser, Builder *builder, Builder **guess, const char *at) {
    if (G_LIKELY(*guess && lg_json_is_key(at, (*guess)->key)))
        return lg_json_skip_space(at + (*guess)->key.length + strlen("\"\":"));
    LgView key;
    const LgJsonShape *member;
    if (!(at = lg_json_key(at, parser->arena, &key)) || !(member = g_hash_table_lookup(builder->shape->by_key, &key)))
        return NULL;
    *guess = &builder->children[member->position];
    return at;
}

static const char *read_struct(LgJsonParser *parser, Builder *builder, const char *at) {
    const uint32_t entry = builder->n_objects++;
    size_t n_read = 0;
    Builder **guess = &builder->leader;
    at = *at == '{' ? lg_json_skip_space(at + 1) : NULL;
    for (bool more = at && *at != '}'; more && (at = read_key(parser, builder, guess, at));) {
        Builder *member = *guess;
        if (G_UNLIKELY(member->count > entry)) {
            parser->repeated = member->shape->key;
            at = NULL;
            break;
        }
        n_read++;
        guess = &member->follower;
        more = (at = read_value(parser, member, at)) && lg_json_more(&at);
    }
    if (n_read < builder->n_children && (parser->n_missing += builder->n_children - n_read) > LG_JSON_MAX_MISSING)
        at = NULL;
    for (Builder *member = builder->children; n_read < builder->n_children; member++) {
        if (member->count == entry) {
            make_last_null(member, add_entry(parser, member));
            n_read++;
        }
    }
    return at && *at == '}' ? at + 1 : NULL;
}

static const LgView *find_repeated(const LgView *keys, size_t count) {
    g_autoptr(GHashTable) seen = count > FEW_KEYS ? g_hash_table_new(lg_json_key_hash, lg_json_key_equal) : NULL;
    for (size_t i = 0; i < count; i++) {
        if (seen && !g_hash_table_add(seen, (gpointer)&keys[i]))
            return &keys[i];
        for (size_t j = 0; !seen && j < i; j++)
            if (lg_json_key_equal(&keys[i], &keys[j]))
                return &keys[i];
    }
    return NULL;
}

static const char *read_nested(LgJsonParser *parser, Builder *builder, const char *at, LgSpan *slot) {
    if (builder->way == LG_JSON_STRUCT) {
        *slot = (LgSpan){builder->n_objects, 1};
        return read_struct(parser, builder, at);
    }
    const bool is_map = builder->way == LG_JSON_MAP;
    const char close = is_map ? '}' : ']';
    Builder *keys = builder->children, *values = builder->children + is_map;
    if (*at != (is_map ? '{' : '['))
        return NULL;
    *slot = (LgSpan){values->count};
    at = lg_json_skip_space(at + 1);
    for (bool more = *at != close; more; more = lg_json_more(&at), slot->count++) {
        LgView key;
        if (is_map && !(at = lg_json_key(at, parser->arena, &key)))
            return NULL;
        if (is_map)
            *(LgView *)add_entry(parser, keys) = key;
        if (!(at = read_value(parser, values, at)))
            return NULL;
    }
    const LgView *repeated = is_map ? find_repeated((const LgView *)keys->values + slot->start, slot->count) : NULL;
    if (repeated)
        parser->repeated = *repeated;
    return *at == close && !repeated ? at + 1 : NULL;
}

const char *lg_json_parse(LgJsonParser *parser, const char *record) {
    parser->repeated.data = NULL;
    parser->n_missing = 0;
    return read_struct(parser, &parser->root, record);
}

LgView lg_json_parser_repeated_key(const LgJsonParser *parser) {
    return parser->repeated;
}

size_t lg_json_parser_n_missing(const LgJsonParser *parser) {
    return parser->n_missing;
}

static LgColumn finish(LgArena *arena, const Builder *builder) {
    LgType type = builder->shape->type;
    if (builder->way == WAY_SKIP || builder->way == WAY_CELL)
        return builder->way == WAY_SKIP ? (LgColumn){type, LG_ABSENT}
                                        : (LgColumn){type, LG_UNREAD, .raw = (const LgView *)builder->values};
    LgColumn *children = builder->n_children ? lg_arena_new(arena, LgColumn, builder->n_children) : NULL;
    for (size_t i = 0; i < builder->n_children; i++)
        children[i] = finish(arena, &builder->children[i]);
    return (LgColumn){type,
                      LG_FLAT,
                      builder->values,
                      builder->has_nulls ? builder->valid : NULL,
                      .raw = builder->raw,
                      .children = children};
}

LgColumn lg_json_parser_column(LgJsonParser *parser, size_t member) {
    return finish(parser->arena, &parser->root.children[member]);
}
