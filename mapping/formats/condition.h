/* What a reader may be told of the rows that are wanted, so that it can skip blocks by their statistics. It is only a
 * hint: the filter still runs on every row that is read. Threads: any. */
#pragma once
#include "mapping/column/type.h"

typedef enum {
    LG_TEST_IN, /* Equal to one of the constants. */
    LG_TEST_NOT_EQUAL,
    LG_TEST_LESS,
    LG_TEST_AT_MOST,
    LG_TEST_GREATER,
    LG_TEST_AT_LEAST,
    LG_TEST_IS_NULL,
    LG_TEST_IS_NOT_NULL,
} LgTestKind;

/* A wanted row passes every test of a GArray of these. */
typedef struct {
    size_t field; /* Position in the reader's schema. Never a nested field. */
    LgType type;  /* The field's and the constants'. */
    LgTestKind kind;
    size_t n_constants;
    const LgScalar *constants; /* None is NULL or NaN. */
    bool or_null;              /* A NULL passes too. */
} LgFieldTest;

/* Negative, 0 or positive, as `a` is below, equal to or above `b`. Neither is NaN. */
int lg_scalar_compare(LgType type, const LgScalar *a, const LgScalar *b);

/* An array that owns its tests' constants. */
GArray *lg_tests_new(void);
void lg_tests_add(GArray *tests, LgFieldTest test);

/* Removes those that `others` lacks. */
void lg_tests_keep_shared(GArray *tests, const GArray *others);

/* What is known of one field in one block, in the field's type and unit. All zero: nothing. The bounds need not be
 * values that occur, and may leave NaN out. Text is ordered by unsigned bytes, and needs no padding. */
typedef struct {
    bool has_min, has_max, has_counts;
    LgScalar min, max;
    uint64_t n_rows, n_nulls;
} LgStatistics;

/* False only if no row of the block can pass, so that it may be skipped. */
bool lg_test_may_pass(const LgFieldTest *test, const LgStatistics *block);
