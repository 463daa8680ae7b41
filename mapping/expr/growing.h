/* The text of a variable that is worked out row by row. Each row's value stays readable until the batch ends, and one
 * that only adds to the last shares its bytes, so that gathering a list takes time in step with its length. */
#pragma once
#include "mapping/column/batch.h"

/* Starts zeroed. */
typedef struct {
    char *start, *end;    /* The bytes that rows show, which never change. */
    size_t before, after; /* The room around them. */
    void *box;            /* The atomic GLib box that it lies in, borrowed. NULL if it is in an arena. */
} LgGrowing;

/* Starts anew with a copy of `text`, and gives that. */
LgView lg_growing_set(LgGrowing *growing, LgArena *arena, LgView text);

/* Moves it into a new box, which the arena holds, so that later batches can share it too. */
void lg_growing_box(LgGrowing *growing, LgArena *arena);

bool lg_growing_holds(const LgGrowing *growing, LgView text);

/* Joins the first row of some columns in place, if one of them is the growing text and there is room for the rest. */
bool lg_growing_join(LgGrowing *growing, const LgColumn *parts, size_t n_parts, LgView *joined);
