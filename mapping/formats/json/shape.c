#include "mapping/formats/json/shape.h"

#include "mapping/formats/text/likeness.h"

enum {
    SEEN_BOOLEAN = 1 << 0,
    SEEN_NUMBER = 1 << 1,
    SEEN_STRING = 1 << 2,
    SEEN_ARRAY = 1 << 3,
    SEEN_OBJECT = 1 << 4,
    SEEN_KINDS = (1 << 5) - 1,
    SEEN_PAST_INT64 = 1 << 5,
    SEEN_PAST_DOUBLE = 1 << 6,
    SEEN_FLOATING = 1 << 7,
};

/* Past these, an object's keys are taken for data, and it becomes a map. */
enum { MOST_MEMBERS = 2048, MOST_SPARSE_MEMBERS = 100, SPARSE_RATIO = 10, MOST_SHAPES = 8 * LG_MAX_FIELDS };

static void expect_members(LgJsonShape *shape) {
    if (shape->members || shape->any_member)
        return;
    shape->members = g_ptr_array_new_with_free_func((GDestroyNotify)lg_json_shape_free);
    shape->by_key = g_hash_table_new(lg_json_key_hash, lg_json_key_equal);
}

LgJsonShape *lg_json_shape_new(void) {
    LgJsonShape *root = g_new0(LgJsonShape, 1);
    expect_members(root);
    return root;
}

void lg_json_shape_free(LgJsonShape *shape) {
    g_clear_pointer(&shape->by_key, g_hash_table_unref);
    g_clear_pointer(&shape->members, g_ptr_array_unref);
    g_clear_pointer(&shape->any_member, lg_json_shape_free);
    g_clear_pointer(&shape->element, lg_json_shape_free);
    g_free((char *)shape->key.data);
    g_free(shape);
}

static LgJsonShape *made(LgJsonShape **shape) {
    if (!*shape)
        *shape = g_new0(LgJsonShape, 1);
    return *shape;
}

static bool needs_escapes(LgView key) {
    for (size_t i = 0; i < key.length; i++)
        if ((unsigned char)key.data[i] < ' ' || key.data[i] == '"' || key.data[i] == '\\')
            return true;
    return false;
}

static LgJsonShape *find_member(LgJsonShape *shape, LgView key, uint64_t place) {
    LgJsonShape *member = g_hash_table_lookup(shape->by_key, &key);
    if (!member) {
        made(&member)->key = (LgView){memcpy(g_malloc0(key.length + LG_PADDING), key.data, key.length), key.length};
        member->plain_key = !needs_escapes(key);
        member->first = place;
        member->position = shape->members->len;
        g_ptr_array_add(shape->members, member);
        g_hash_table_add(shape->by_key, member); /* Its key comes first. */
    }
    member->first = MIN(member->first, place);
    return member;
}

static void merge(LgJsonShape *shape, const LgJsonShape *other, size_t most_members);

static void make_map(LgJsonShape *shape) {
    made(&shape->any_member);
    for (guint i = 0; shape->members && i < shape->members->len; i++)
        merge(shape->any_member, shape->members->pdata[i], MOST_MEMBERS);
    g_clear_pointer(&shape->by_key, g_hash_table_unref);
    g_clear_pointer(&shape->members, g_ptr_array_unref);
}

static void merge(LgJsonShape *shape, const LgJsonShape *other, size_t most_members) {
    shape->seen |= other->seen;
    shape->likeness |= other->likeness;
    shape->n_whole = MAX(shape->n_whole, other->n_whole);
    shape->n_places = MAX(shape->n_places, other->n_places);
    shape->n_objects += other->n_objects;
    shape->n_keys += other->n_keys;
    if (other->element)
        merge(made(&shape->element), other->element, MOST_MEMBERS);
    if (other->any_member) {
        make_map(shape);
        merge(shape->any_member, other->any_member, MOST_MEMBERS);
    }
    if (!other->members)
        return;
    expect_members(shape);
    for (guint i = 0; i < other->members->len; i++) {
        const LgJsonShape *member = other->members->pdata[i];
        merge(shape->members ? find_member(shape, member->key, member->first) : shape->any_member, member,
              MOST_MEMBERS);
    }
    if (shape->members && shape->members->len > most_members)
        make_map(shape);
}

void lg_json_shape_merge(LgJsonShape *root, LgJsonShape *other) {
    merge(root, other, SIZE_MAX);
    lg_json_shape_free(other);
}

static void keep_kinds(LgJsonShape *shape, const LgJsonShape *earlier) {
    if (!shape || !earlier)
        return;
    if (earlier->seen & SEEN_KINDS)
        shape->seen &= earlier->seen | ~SEEN_KINDS;
    keep_kinds(shape->element, earlier->element);
    keep_kinds(shape->any_member, earlier->any_member);
    for (guint i = 0; shape->members && earlier->members && i < earlier->members->len; i++)
        keep_kinds(g_hash_table_lookup(shape->by_key, earlier->members->pdata[i]), earlier->members->pdata[i]);
}

void lg_json_shape_follow(LgJsonShape *root, const LgJsonShape *earlier) {
    merge(root, earlier, SIZE_MAX);
    keep_kinds(root, earlier);
}

LgJsonShape *lg_json_shape_member(LgJsonShape *root, const char *key) {
    expect_members(root);
    return find_member(root, (LgView){key, strlen(key)}, UINT64_MAX);
}

static const char *survey_value(LgJsonSurvey *survey, LgJsonShape *shape, const char *at);

/* Moves `*at` from a key to its value. */
static LgJsonShape *survey_key(LgJsonSurvey *survey, LgJsonShape *shape, const char **at, unsigned guess) {
    shape->n_keys++;
    survey->n_keys++;
    guint n_members = shape->members ? shape->members->len : 0;
    LgJsonShape *member = guess < n_members ? shape->members->pdata[guess] : NULL;
    if (member && member->plain_key && lg_json_is_key(*at, member->key)) {
        *at = lg_json_skip_space(*at + member->key.length + strlen("\"\":"));
        return member;
    }
    LgView key;
    *at = lg_json_key(*at, survey->arena, &key);
    g_assert(*at);
    if (!shape->members)
        return shape->any_member;
    if (member && lg_json_key_equal(&member->key, &key))
        return member;
    member = find_member(shape, key, survey->n_keys);
    if (shape == survey->root || shape->members->len == n_members ||
        (n_members < MOST_MEMBERS && ++survey->n_shapes < MOST_SHAPES))
        return member;
    make_map(shape);
    return shape->any_member;
}

static const char *survey_object(LgJsonSurvey *survey, LgJsonShape *shape, const char *at) {
    shape->seen |= SEEN_OBJECT;
    shape->n_objects++;
    expect_members(shape);
    unsigned guess = 0;
    at = lg_json_skip_space(at + 1);
    for (bool more = *at != '}'; more && survey->root->members->len <= LG_MAX_FIELDS; more = lg_json_more(&at)) {
        LgJsonShape *member = survey_key(survey, shape, &at, guess);
        guess = member->position + 1;
        if (survey->root->members->len <= LG_MAX_FIELDS)
            at = survey_value(survey, member, at);
    }
    return at + 1;
}

static void count_digits(LgJsonShape *shape, const char *whole, unsigned n_whole, unsigned n_places) {
    shape->n_whole = MAX(shape->n_whole, n_whole - (*whole == '0'));
    shape->n_places = MAX(shape->n_places, n_places);
}

static const char *survey_number(LgJsonShape *shape, const char *at) {
    LgPlainNumber plain;
    if (lg_plain_scan(at, SIZE_MAX, '.', &plain) && lg_plain_fits_double(&plain)) {
        shape->seen |= SEEN_NUMBER | (plain.n_places ? SEEN_PAST_INT64 : 0) |
                       (plain.has_exponent ? SEEN_FLOATING | SEEN_PAST_INT64 : 0);
        shape->likeness |= plain.has_exponent ? 0 : lg_plain_likeness(&plain);
        count_digits(shape, plain.whole, plain.n_whole, plain.n_places);
        return plain.end;
    }
    LgJsonNumber number;
    int64_t whole;
    double real;
    const char *end = lg_json_number(at, &number);
    shape->seen |= SEEN_NUMBER | (number.floating ? SEEN_FLOATING : 0);
    shape->seen |= lg_json_to_int64(number, &whole) ? 0 : SEEN_PAST_INT64;
    if ((number.floating || number.n_whole + number.n_places > DBL_DIG) &&
        !lg_json_to_double(number, (LgView){at, end - at}, &real))
        shape->seen |= SEEN_PAST_DOUBLE;
    shape->likeness |= number.floating ? 0 : lg_likeness((LgView){at, end - at});
    count_digits(shape, at + number.negative, number.n_whole, number.n_places);
    return end;
}

static const char *survey_value(LgJsonSurvey *survey, LgJsonShape *shape, const char *at) {
    LgJsonFlaw flaw;
    switch (*at) {
    case '{':
        return survey_object(survey, shape, at);
    case '[':
        shape->seen |= SEEN_ARRAY;
        made(&shape->element);
        at = lg_json_skip_space(at + 1);
        for (bool more = *at != ']'; more; more = lg_json_more(&at))
            at = survey_value(survey, shape->element, at);
        return at + 1;
    case '"':
    case 't':
    case 'f':
    case 'n':
        shape->seen |= *at == '"' ? SEEN_STRING : *at == 'n' ? 0 : SEEN_BOOLEAN;
        return lg_json_skip(at, 0, &flaw);
    default:
        return survey_number(shape, at);
    }
}

void lg_json_survey_add(LgJsonSurvey *survey, const char *record) {
    survey_object(survey, survey->root, record);
}

static void choose(LgJsonShape *shape, LgJsonWay way, LgType type) {
    shape->way = way;
    shape->type = type;
}

/* As for CSV, a narrow decimal keeps two digits to spare. */
static void choose_number(LgJsonShape *shape) {
    unsigned n_digits = shape->n_whole + shape->n_places;
    uint8_t precision = n_digits <= LG_MAX_NARROW_PRECISION - 2 ? LG_MAX_NARROW_PRECISION : LG_MAX_PRECISION;
    shape->by_likeness = !(shape->seen & SEEN_FLOATING) && shape->likeness == LG_LIKE_DOUBLE;
    if (!(shape->seen & SEEN_PAST_INT64))
        choose(shape, LG_JSON_INT64, (LgType){LG_INT64});
    else if (!(shape->seen & SEEN_FLOATING) && !shape->by_likeness && n_digits <= LG_MAX_PRECISION)
        choose(shape, LG_JSON_DECIMAL, (LgType){LG_DECIMAL, precision, shape->n_places});
    else if (!(shape->seen & SEEN_PAST_DOUBLE))
        choose(shape, LG_JSON_DOUBLE, (LgType){LG_DOUBLE});
}

static gint compare_first(gconstpointer left, gconstpointer right) {
    const LgJsonShape *a = *(LgJsonShape *const *)left, *b = *(LgJsonShape *const *)right;
    return (a->first > b->first) - (a->first < b->first);
}

static void choose_type(LgJsonShape *shape);

/* A member that would take the whole past LG_MAX_FIELDS stays JSON text. */
static void choose_members(LgJsonShape *shape) {
    g_ptr_array_sort(shape->members, compare_first);
    shape->n_fields = 1 + shape->members->len;
    for (guint i = 0; i < shape->members->len; i++) {
        LgJsonShape *member = shape->members->pdata[i];
        choose_type(member);
        if (member->n_fields > 1 && shape->n_fields + member->n_fields > LG_MAX_FIELDS) {
            choose(member, LG_JSON_MIXED, (LgType){LG_TEXT});
            member->n_fields = 1;
        }
        shape->n_fields += member->n_fields - 1;
        member->position = i;
    }
}

static void choose_object(LgJsonShape *shape) {
    size_t count = shape->members ? shape->members->len : 0;
    if (!count || (count > MOST_SPARSE_MEMBERS && shape->n_keys * SPARSE_RATIO < shape->n_objects * count)) {
        make_map(shape);
        choose_type(shape->any_member);
        choose(shape, LG_JSON_MAP, lg_type_map((LgType){LG_TEXT}, shape->any_member->type));
        shape->n_fields = 2 + shape->any_member->n_fields;
        return;
    }
    choose_members(shape);
    g_autofree LgMember *members = g_new(LgMember, count);
    for (size_t i = 0; i < count; i++) {
        const LgJsonShape *member = shape->members->pdata[i];
        g_autofree char *name = g_utf8_make_valid(member->key.data, member->key.length);
        members[i] = (LgMember){lg_member_name(name), member->type};
    }
    choose(shape, LG_JSON_STRUCT, lg_type_struct(members, count));
}

static void choose_type(LgJsonShape *shape) {
    unsigned kinds = shape->seen & SEEN_KINDS;
    shape->n_fields = 1;
    choose(shape, !kinds ? LG_JSON_NOTHING : kinds == SEEN_STRING ? LG_JSON_STRING : LG_JSON_MIXED, (LgType){LG_TEXT});
    if (kinds == SEEN_BOOLEAN) {
        choose(shape, LG_JSON_BOOLEAN, (LgType){LG_BOOLEAN});
    } else if (kinds == SEEN_NUMBER) {
        choose_number(shape);
    } else if (kinds == SEEN_OBJECT) {
        choose_object(shape);
    } else if (kinds == SEEN_ARRAY) {
        choose_type(shape->element);
        choose(shape, LG_JSON_LIST, lg_type_list(shape->element->type));
        shape->n_fields += shape->element->n_fields;
    }
}

void lg_json_shape_choose_types(LgJsonShape *root) {
    choose_members(root);
    root->way = LG_JSON_STRUCT;
}
