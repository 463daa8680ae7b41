/* What has been seen at one place in the records, and the type that holds it all. The order in which records are seen
 * does not matter. Threads: one at a time, until lg_json_shape_choose_types(); then any may read it. */
#pragma once
#include "mapping/formats/json/syntax.h"

/* How the values at one place are read. */
typedef enum {
    LG_JSON_NOTHING, /* Only null has been seen. */
    LG_JSON_BOOLEAN,
    LG_JSON_INT64,
    LG_JSON_DECIMAL,
    LG_JSON_DOUBLE,
    LG_JSON_STRING,
    LG_JSON_MIXED, /* Text that holds the JSON. */
    LG_JSON_LIST,
    LG_JSON_MAP,
    LG_JSON_STRUCT,
} LgJsonWay;

typedef struct LgJsonShape LgJsonShape;
struct LgJsonShape {
    LgView key;     /* Of a member. Owned, and padded. */
    bool plain_key; /* It needs no escapes. */
    uint64_t first; /* Where that key was first seen, which orders the members. */
    unsigned seen, n_whole, n_places, likeness;
    uint64_t n_objects, n_keys;
    GPtrArray *members; /* LgJsonShape. NULL if no object has been seen, or once `any_member` stands for them all. */
    GHashTable *by_key;
    LgJsonShape *any_member, *element;
    unsigned position; /* Among its parent's members. */

    /* Set by lg_json_shape_choose_types(). */
    LgJsonWay way;
    LgType type;
    bool by_likeness; /* It is of doubles only because its numbers look so, which each must bear out. */
    size_t n_fields;  /* Itself and all below it. */
};

/* One thread's look at records. */
typedef struct {
    LgJsonShape *root;
    LgArena *arena;
    uint64_t n_keys; /* Counts up, for `first`. Set it so that it rises through the input. */
    size_t n_shapes;
} LgJsonSurvey;

/* The shape of no records. */
LgJsonShape *lg_json_shape_new(void);
void lg_json_shape_free(LgJsonShape *shape);

/* Takes in a record: an object that lg_json_skip() has passed. */
void lg_json_survey_add(LgJsonSurvey *survey, const char *record);

/* Takes `other`. Both are shapes of whole records. */
void lg_json_shape_merge(LgJsonShape *root, LgJsonShape *other);

/* Takes in the shape of earlier records, and keeps to their kind of value wherever they had one. */
void lg_json_shape_follow(LgJsonShape *root, const LgJsonShape *earlier);

/* A shape of whole records as text, and back. Text that is NULL or was not so printed gives the shape of no records. */
char *lg_json_shape_print(const LgJsonShape *root);
LgJsonShape *lg_json_shape_parse(const char *text);

/* The member of a record that has this key, which is added last if it is new. */
LgJsonShape *lg_json_shape_member(LgJsonShape *root, const char *key);

/* Orders the members, and sets the way and type of everything below `root`. */
void lg_json_shape_choose_types(LgJsonShape *root);
