/* The latest value of a variable that is worked out row by row. It lies in the step's carry. */
#pragma once
#include "mapping/expr/growing.h"

typedef struct {
    LgScalar value;
    uint64_t valid; /* 0 for NULL. */
    LgGrowing text;
    size_t n_copied; /* Bytes of text, in this batch. */
} LgRingValue;

/* Frees the scratch memory since `mark`, having copied out of it the text that is the value. Stops the context if the
 * variable `name` has made too much. */
void lg_ring_value_rescue(LgRingValue *value, LgContext *context, LgArenaMark mark, const char *name);

/* Ends a batch for the text values of a ring: afterwards each is empty or lies in the box of one of them. */
void lg_ring_values_box(LgRingValue *const *values, size_t count, LgArena *arena);
