/* A shape as text, to be saved between runs. A place is [seen, n_whole, n_places, members, element, any_member], less
 * the last three if it is plain. */
#include <jansson.h>

#include "mapping/formats/json/shape.h"

static json_t *print_place(const LgJsonShape *shape);

static json_t *print_members(const LgJsonShape *shape) {
    json_t *members = shape->members ? json_object() : json_null();
    for (guint i = 0; shape->members && i < shape->members->len; i++) {
        const LgJsonShape *member = shape->members->pdata[i];
        if (!memchr(member->key.data, 0, member->key.length)) /* Jansson would not read it back. */
            json_object_set_new(members, member->key.data, print_place(member));
    }
    return members;
}

static json_t *print_place(const LgJsonShape *shape) {
    if (!shape)
        return json_null();
    json_t *place = json_pack("[iii]", shape->seen, shape->n_whole, shape->n_places);
    if (shape->members || shape->element || shape->any_member) {
        json_array_append_new(place, print_members(shape));
        json_array_append_new(place, print_place(shape->element));
        json_array_append_new(place, print_place(shape->any_member));
    }
    return place;
}

char *lg_json_shape_print(const LgJsonShape *root) {
    json_auto_t *members = print_members(root);
    return json_dumps(members, JSON_COMPACT);
}

static void parse_place(LgJsonShape *shape, const json_t *place);

static void parse_members(LgJsonShape *shape, json_t *members) {
    for (void *at = json_object_iter(members); at; at = json_object_iter_next(members, at)) {
        LgJsonShape *member = lg_json_shape_member(shape, json_object_iter_key(at));
        member->first = member->position;
        parse_place(member, json_object_iter_value(at));
    }
    /* A struct is never so sparse as to become a map. */
    shape->n_objects = json_object_size(members) ? UINT32_MAX : 0;
    shape->n_keys = shape->n_objects * json_object_size(members);
}

static LgJsonShape *parse_child(const json_t *place) {
    if (!json_is_array(place))
        return NULL;
    LgJsonShape *shape = g_new0(LgJsonShape, 1);
    parse_place(shape, place);
    return shape;
}

static void parse_place(LgJsonShape *shape, const json_t *place) {
    shape->seen = json_integer_value(json_array_get(place, 0));
    shape->n_whole = json_integer_value(json_array_get(place, 1));
    shape->n_places = json_integer_value(json_array_get(place, 2));
    shape->element = parse_child(json_array_get(place, 4));
    if (!(shape->any_member = parse_child(json_array_get(place, 5))))
        parse_members(shape, json_array_get(place, 3));
}

LgJsonShape *lg_json_shape_parse(const char *text) {
    json_auto_t *members = text ? json_loads(text, 0, NULL) : NULL;
    LgJsonShape *root = lg_json_shape_new();
    parse_members(root, members);
    return root;
}
