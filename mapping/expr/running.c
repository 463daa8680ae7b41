/* Functions whose value hangs on the rows before. Each call keeps its state in the step's carry. */
#include <math.h>

#include "mapping/expr/carry.h"
#include "mapping/expr/kernels.h"
#include "mapping/spec/system_variables.h"
#include "mapping/text/parse.h"

#define MOST_ROWS_IN_WINDOW 100000

static gboolean check_place(LgChecker *checker, const LgExpr *call) {
    return checker->scope->carry ||
           lg_check_fail(checker, call, LG_ERROR_USAGE, "%s can stand only in an expression or filter step",
                         call->function->name);
}

/* Evaluates argument `arg` on the rows that pass the filter, which is argument `filter` if there is one. `counted` are
 * those that give a value. */
static LgColumn read_values(LgCall *call, size_t arg, size_t filter, LgRows *counted) {
    LgTruth truth = {.yes = call->rows};
    if (filter < call->expr->n_args)
        lg_evaluate_truth(call->frame, call->expr->args[filter], &call->rows, &truth);
    *counted = truth.yes;
    LgColumn values = lg_evaluate(call->frame, call->expr->args[arg], counted);
    lg_rows_remove_nulls(counted, &values, call->n_rows);
    lg_rows_remove(counted, call->context->failed);
    return values;
}

/* Sums are `real` or `wide`. */
typedef struct {
    uint64_t count;
    LgScalar sum; /* For a window: of the block of rows that is being filled. */

    /* A window is the end of the last full block and the start of the next, so nothing is ever subtracted, and a huge
     * double leaves no error behind. Before `count % size` these are the next block's values; from there on, the sums
     * of the last block from each place to its end. */
    LgScalar block[];
} Totals;

static inline LgScalar term_at(const LgColumn *values, size_t row) {
    return lg_type_is_real(values->type) ? (LgScalar){.real = lg_real_at(values, row)}
                                         : (LgScalar){.wide = lg_exact_at(values, row)};
}

static inline void add(LgCall *call, size_t row, bool is_real, LgScalar *sum, LgScalar term) {
    if (is_real)
        sum->real += term.real;
    else if (__builtin_add_overflow(sum->wide, term.wide, &sum->wide))
        lg_call_overflow(call, row);
}

static inline void set_sum(LgCall *call, size_t row, LgRange range, LgScalar sum) {
    lg_bits_set(call->out.valid, row);
    if (lg_type_is_real(call->out.type))
        ((double *)call->out.values)[row] = sum.real;
    else
        lg_call_set_exact(call, row, range, sum.wide);
}

static Totals *totals_of(const LgCall *call) {
    return (Totals *)((GByteArray *)call->expr->state)->data;
}

static LgRange range_of(LgType type) {
    return lg_type_is_real(type) ? (LgRange){0} : lg_exact_range(type);
}

void lg_cume(LgCall *call) {
    LgRows counted;
    const LgColumn values = read_values(call, 0, 1, &counted);
    Totals *totals = totals_of(call);
    LgRange range = range_of(call->out.type);
    LG_EACH_ROW (row, call->rows) {
        if (lg_bits_get(counted.words, row)) {
            add(call, row, lg_type_is_real(values.type), &totals->sum, term_at(&values, row));
            totals->count++;
        }
        if (totals->count)
            set_sum(call, row, range, totals->sum);
    }
}

void lg_moving(LgCall *call) {
    LgRows counted;
    const LgColumn values = read_values(call, 0, 2, &counted);
    Totals *totals = totals_of(call);
    LgRange range = range_of(call->out.type);
    size_t size = call->expr->args[1]->value.whole, place = totals->count % size;
    bool is_real = lg_type_is_real(values.type), is_average = call->expr->setting == LG_MOVING_AVERAGE;
    double divisor = (double)size * (double)lg_power_of_ten(values.type.scale);
    LG_EACH_ROW (row, call->rows) {
        if (lg_bits_get(counted.words, row)) {
            totals->count++;
            add(call, row, is_real, &totals->sum, totals->block[place++] = term_at(&values, row));
        }
        if (place == size) {
            while (--place)
                add(call, row, is_real, &totals->block[place - 1], totals->block[place]);
            totals->sum = (LgScalar){.wide = 0};
        }
        if (totals->count < size)
            continue;
        LgScalar sum = totals->sum;
        add(call, row, is_real, &sum, totals->block[place]);
        set_sum(call, row, range,
                is_average ? (LgScalar){.real = (is_real ? sum.real : (double)sum.wide) / divisor} : sum);
    }
}

gboolean lg_bind_running_sum(LgChecker *checker, LgExpr *call) {
    int64_t size = 0;
    if (!check_place(checker, call))
        return FALSE;
    if (call->kernel == lg_moving) {
        if (!lg_check_constant(checker, call->args[1], "the number of rows"))
            return FALSE;
        size = call->args[1]->value.whole;
        if (size < 1 || size > MOST_ROWS_IN_WINDOW)
            return lg_check_fail(checker, call->args[1], LG_ERROR_USAGE, "the number of rows must be from 1 to %d",
                                 MOST_ROWS_IN_WINDOW);
    }
    LgType type = call->args[0]->type;
    call->type = lg_type_is_real(type) || call->setting == LG_MOVING_AVERAGE ? (LgType){LG_DOUBLE}
                 : type.id == LG_DECIMAL ? lg_decimal_type(LG_MAX_PRECISION, type.scale)
                                         : (LgType){LG_INT64};
    call->state = g_byte_array_ref(lg_carry_add(checker->scope->carry, sizeof(Totals) + size * sizeof(LgScalar)));
    call->free_state = (GDestroyNotify)g_byte_array_unref;
    return TRUE;
}

/* SplitMix64, whose every output can be had without those before it. */
static uint64_t split_mix(uint64_t seed, uint64_t position) {
    uint64_t bits = seed + (position + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

/* `state` is the carry. */
static void seeded_rand(LgCall *call) {
    uint64_t seed;
    memcpy(&seed, call->args[0].values, sizeof seed);
    LG_EACH_ROW (row, call->rows)
        ((double *)call->out.values)[row] =
            lg_unit_fraction(split_mix(seed, lg_carry_position(call->expr->state, call->frame->batch, row)));
}

gboolean lg_bind_rand(LgChecker *checker, LgExpr *call) {
    if (!call->n_args)
        return lg_bind_crypto(checker, call);
    if (!checker->scope->carry)
        return lg_check_fail(checker, call, LG_ERROR_USAGE,
                             "RAND with a seed can stand only in an expression or filter step");
    lg_carry_add(checker->scope->carry, 0); /* So that the step takes its rows in order. */
    call->state = checker->scope->carry;
    call->kernel = seeded_rand;
    return lg_check_constant(checker, call->args[0], "the seed");
}

/* The state of a call that sets a parameter. Both are held values, and empty until a row gives one. */
typedef struct {
    GByteArray *current, *to_save;
    int start_wins; /* The start value is saved in place of one that stands to it in one of these LgOrders. */
} Setter;

static inline LgOrder order_of(LgType type, const LgScalar *a, const LgScalar *b) {
    int sign;
    switch (lg_type_storage(type)) {
    case LG_STORAGE_VIEW:
        sign = memcmp(a->view.data, b->view.data, MIN(a->view.length, b->view.length));
        sign = sign ? sign : (a->view.length > b->view.length) - (a->view.length < b->view.length);
        break;
    case LG_STORAGE_DOUBLE:
        sign = (a->real > b->real) - (a->real < b->real);
        break;
    case LG_STORAGE_INT128:
        sign = (a->wide > b->wide) - (a->wide < b->wide);
        break;
    default:
        sign = (a->whole > b->whole) - (a->whole < b->whole);
    }
    return sign < 0 ? LG_LESS : sign > 0 ? LG_GREATER : LG_EQUAL;
}

/* Rejects the rows whose values the next run could not read back. */
static void check_savable(LgCall *call, const LgColumn *values, const LgRows *rows) {
    if (lg_type_is_real(values->type)) {
        LG_EACH_ROW (row, *rows)
            if (!isfinite(lg_real_at(values, row)))
                lg_call_fail(call, row, "a parameter cannot be NaN or infinite");
    } else if (values->type.id == LG_TEXT) {
        LG_EACH_ROW (row, *rows)
            if (memchr(lg_view_at(values, row).data, 0, lg_view_at(values, row).length))
                lg_call_fail(call, row, "a parameter cannot hold the character NUL");
    }
}

static inline void copy_value(void *to, const void *from, size_t width) {
    if (width == 8)
        memcpy(to, from, 8);
    else
        memcpy(to, from, 16);
}

static LgColumn current_value(LgCall *call) {
    const Setter *setter = call->expr->state;
    return setter->current->len ? lg_held_get(setter->current, call->context, call->out.type)
                                : lg_expr_column(call->expr->args[0]);
}

static void hold(LgCall *call, LgScalar value) {
    const Setter *setter = call->expr->state;
    const LgExpr *start = call->expr->args[0];
    LgColumn column = {call->out.type, LG_CONSTANT, &value};
    lg_held_set(setter->current, &column, 0);
    if (!start->is_null && order_of(column.type, &value, &start->value) & setter->start_wins)
        value = start->value;
    lg_held_set(setter->to_save, &column, 0);
}

/* A value replaces the current one if it stands to it in one of the LgOrders in `setting`. */
void lg_set_variable(LgCall *call) {
    LgRows counted;
    const LgColumn values = read_values(call, 1, 2, &counted), before = current_value(call);
    check_savable(call, &values, &counted);
    size_t width = lg_type_width(values.type);
    bool has_value = lg_column_is_valid(&before, 0);
    LgScalar current = {0}, value = {0};
    copy_value(&current, before.values, width);
    LG_EACH_ROW (row, call->rows) {
        if (lg_bits_get(counted.words, row)) {
            copy_value(&value, lg_value_at(&values, row), width);
            if (!has_value || order_of(values.type, &value, &current) & call->expr->setting)
                current = value;
            has_value = true;
        }
        copy_value((char *)call->out.values + row * width, &current, width);
        call->out.valid[row / 64] |= (uint64_t)has_value << row % 64;
    }
    if (lg_rows_any(&counted))
        hold(call, current);
}

void lg_count_variable(LgCall *call) {
    int64_t count = *(const int64_t *)current_value(call).values;
    LgRange range = lg_exact_range(call->out.type);
    LG_EACH_ROW (row, call->rows) {
        set_sum(call, row, range, (LgScalar){.wide = (LgInt128)count + 1});
        count += count < INT64_MAX;
    }
    hold(call, (LgScalar){.whole = count});
}

/* Gives the start value and the new one a type in common. An empty parameter has no start value. */
static gboolean check_start(LgChecker *checker, LgExpr *call) {
    if (!call->args[0]->value.view.length)
        lg_expr_set_null(call->args[0], (LgType){call->n_args == 1 ? LG_INT64 : LG_NULL});
    if (call->n_args == 2)
        lg_check_drop_blank(call->args[1]);
    if (!(call->n_args == 1 ? lg_check_as(checker, &call->args[0], 'i')
                            : lg_check_unify_pair(checker, call, LG_ROUNDED)))
        return FALSE;
    call->type = call->args[0]->type;
    return (call->args[0]->is_constant && call->type.id != LG_BINARY) ||
           lg_check_fail(checker, call->args[0], LG_ERROR_TYPE, "%s cannot be %s", lg_expr_excerpt(call->args[0]).text,
                         lg_type_name(call->type).text);
}

/* Takes off SETVARIABLE's third argument, which is what Informatica calls a variable's aggregation type. */
static gboolean take_aggregation(LgChecker *checker, LgExpr *call, int *start_wins) {
    static const struct {
        const char *name;
        int start_wins;
    } kinds[] = {{"max", LG_LESS}, {"min", LG_GREATER}, {"last", 0}};
    LgExpr *word = call->args[2];
    if (!lg_check_constant(checker, word, "the aggregation"))
        return FALSE;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (g_ascii_strcasecmp(word->bytes, kinds[i].name) == 0) {
            *start_wins = kinds[i].start_wins;
            lg_expr_free(call->args[--call->n_args]);
            return TRUE;
        }
    }
    return lg_check_fail(checker, word, LG_ERROR_USAGE, "the aggregation must be 'max', 'min' or 'last', not '%s'",
                         lg_excerpt(word->value.view.data, word->value.view.length).text);
}

gboolean lg_bind_set_variable(LgChecker *checker, LgExpr *call) {
    const LgExpr *parameter = call->args[0];
    if (!check_place(checker, call))
        return FALSE;
    if (parameter->kind != LG_EXPR_PARAMETER || lg_is_system_variable(parameter->name, strlen(parameter->name)))
        return lg_check_fail(checker, parameter, LG_ERROR_USAGE, "%s sets a parameter of your own, written as $$name",
                             call->function->name);
    if (!lg_parameters_claim(checker->scope->parameters, parameter->name, parameter->start))
        return lg_check_fail(checker, parameter, LG_ERROR_USAGE,
                             "$$%s is also set elsewhere; set it in one call, and choose the value with IIF or DECODE",
                             parameter->name);
    int start_wins = call->setting == LG_ANY_ORDER ? LG_LESS : 0;
    if ((call->n_args == 3 && !take_aggregation(checker, call, &start_wins)) || !check_start(checker, call))
        return FALSE;
    LgCarry *carry = checker->scope->carry;
    Setter setter = {lg_carry_add(carry, 0), lg_carry_add_parameter(carry, parameter->name, call->type), start_wins};
    call->state = g_memdup2(&setter, sizeof setter);
    call->free_state = g_free;
    return TRUE;
}
