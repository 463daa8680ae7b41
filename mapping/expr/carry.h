/* What the expressions of one step carry from row to row: variables, running totals and parameters being set. A step
 * that carries anything is ordered. Threads: one at a time. */
#pragma once
#include "mapping/column/batch.h"
#include "mapping/expr/scope.h"
#include "mapping/jobs/saved.h"

LgCarry *lg_carry_new(void);
void lg_carry_free(LgCarry *carry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgCarry, lg_carry_free)

bool lg_carry_is_empty(const LgCarry *carry);

/* Room for some state, zeroed, which the carry owns. It may be resized. It is copied and put back as bytes, so it owns
 * nothing. */
GByteArray *lg_carry_add(LgCarry *carry, size_t size);

/* Changes a batch. Unless the carry is empty it leaves failed rows in place, and may give up at the first. */
typedef void LgCarriedWork(const void *data, LgContext *context, LgBatch *batch);

/* Does the work so that a row that it rejects leaves no trace in what is carried. */
void lg_carry_apply(LgCarry *carry, LgCarriedWork *work, const void *data, LgContext *context, LgBatch *batch);

/* How many rows came into the step before this one, rejected ones too. `batch` is the work's, or a run of its rows. */
uint64_t lg_carry_position(const LgCarry *carry, const LgBatch *batch, size_t row);

/* One value that is not nested, or NULL, held in some room of a carry. */
void lg_held_set(GByteArray *held, const LgColumn *column, size_t entry);

/* A copy of it, as an LG_FLAT column of one row. */
LgColumn lg_held_get(const GByteArray *held, LgContext *context, LgType type);

/* What is to be saved for a parameter: a held value, or empty room while no row has set one. */
GByteArray *lg_carry_add_parameter(LgCarry *carry, const char *name, LgType type);

/* Notes those values, for the run to save if it is published. */
void lg_carry_save(const LgCarry *carry, const LgParameters *parameters, LgSaved *saved);
