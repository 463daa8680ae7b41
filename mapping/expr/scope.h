/* What a step or an expression may draw on while it is planned. It outlives them. */
#pragma once
#include "mapping/spec/names.h"
#include "mapping/spec/parameters.h"
#include "mapping/text/zone.h"

typedef struct LgAggregates LgAggregates;
typedef struct LgCarry LgCarry;

typedef struct {
    const LgParameters *parameters;
    LgNameMode names; /* Names that the spec gives to new fields are cleaned like a source's. */
    gboolean is_json; /* The spec is JSON, where quotes around an expression mean nothing. */
    LgZone *zone;     /* Whose clocks expressions read. NULL for UTC. */
    int64_t started;  /* When the run did, as a timestamp. */

    LgAggregates *aggregates; /* Takes the calls of aggregate functions. NULL where they are not allowed. */
    LgCarry *carry;           /* NULL where nothing can be carried from row to row. */
} LgScope;
