/* Columns from levels. Every leaf of a field tells the field's shape, so the first is asked and the others must agree.
 */
#include <string.h>

#include "mapping/column/cpu.h"
#include "mapping/formats/parquet/read_leaf.h"

/* The level entries that begin a value of some field: those that reach its parent, and repeat nothing inside it. */
typedef struct {
    uint32_t definition, repetition;
} Place;

static inline uint32_t definition_at(const LgLeafRows *rows, size_t level) {
    return rows->definitions ? rows->definitions[level] : UINT32_MAX;
}

static inline uint32_t repetition_at(const LgLeafRows *rows, size_t level) {
    return rows->repetitions ? rows->repetitions[level] : 0;
}

/* Gives values their own slots, of which there are more. Called with a constant `width`, so that each copy is one move.
 * `null` is put after the last value, so that there is no branch to mispredict. */
static inline void *spread(LgContext *context, char *values, size_t width, const void *null,
                           const uint32_t *definitions, uint32_t present, size_t n_values, size_t count) {
    char *slots = lg_arena_take(&context->arena, count * width);
    memcpy(values + n_values * width, null, width);
    for (size_t slot = 0, next = 0; slot < count; slot++) {
        size_t is_present = definitions[slot] == present;
        memcpy(slots + slot * width, values + (n_values + ((next - n_values) & -is_present)) * width, width);
        next += is_present;
    }
    return slots;
}

LG_VECTORISED(mark_present, (const uint32_t *definitions, uint32_t present, size_t count, uint64_t *restrict valid),
              (definitions, present, count, valid)) {
    for (size_t first = 0; first < count; first += 64) {
        uint64_t word = 0;
        for (uint64_t i = 0, n = MIN(count - first, 64); i < n; i++)
            word |= (uint64_t)(definitions[first + i] == present) << i;
        valid[first / 64] = word;
    }
}

static uint64_t *valid_bits(LgContext *context, const uint32_t *definitions, uint32_t present, size_t count) {
    uint64_t *valid = lg_arena_new(&context->arena, uint64_t, lg_bits_words(MAX(count, LG_BATCH_ROWS)));
    memset(valid, 0xff, LG_BATCH_ROWS / 8);
    mark_present(definitions, present, count, valid);
    return valid;
}

/* Gives the column's length. */
static size_t build_leaf(const LgStoredField *field, LgLeafRows *rows, Place place, LgContext *context,
                         LgColumn *column) {
    static const LgInt128 zero;
    uint32_t *definitions = rows->definitions, present = field->definition;
    size_t count = rows->n_values;
    if (definitions && !place.definition) {
        count = rows->n_levels;
    } else if (definitions && place.definition < present) {
        count = 0;
        for (size_t level = 0; level < rows->n_levels; level++) { /* In place: the fields above have had their look. */
            uint32_t definition = definitions[count] = definitions[level];
            count += definition >= place.definition;
        }
    }

    *column = rows->column;
    if (!definitions || count == rows->n_values) {
        column->valid = NULL;
    } else if (column->form == LG_DICTIONARY) {
        uint32_t null = column->n_entries - 1;
        column->indexes =
            spread(context, (char *)column->indexes, sizeof null, &null, definitions, present, rows->n_values, count);
    } else {
        const void *null = lg_type_storage(column->type) == LG_STORAGE_VIEW ? (const void *)&lg_view_empty : &zero;
        if (lg_type_width(column->type) == 8)
            column->values = spread(context, column->values, 8, null, definitions, present, rows->n_values, count);
        else
            column->values = spread(context, column->values, 16, null, definitions, present, rows->n_values, count);
        column->valid = valid_bits(context, definitions, present, count);
    }
    return count;
}

/* Gives the column's length, and how many entries each member must have. */
static size_t build_spans(const LgStoredField *field, const LgLeafRows *rows, Place place, Place inside,
                          LgContext *context, LgColumn *column, size_t *n_inside) {
    *column = lg_column_new_nullable(context, field->type, rows->n_levels + 1);
    LgSpan *spans = column->values;
    uint32_t count = 0, total = 0;
    bool has_null = false;
    for (size_t level = 0; level < rows->n_levels; level++) {
        uint32_t definition = definition_at(rows, level), repetition = repetition_at(rows, level);
        bool begins = (repetition <= place.repetition) & (definition >= place.definition);
        if (begins & (definition < field->definition)) {
            lg_bits_unset(column->valid, count);
            has_null = true;
        }
        spans[count].start = total;
        count += begins;
        total += (repetition <= inside.repetition) & (definition >= inside.definition);
    }
    spans[count].start = total;
    for (size_t i = 0; i < count; i++)
        spans[i].count = spans[i + 1].start - spans[i].start;
    if (!has_null)
        column->valid = NULL;
    *n_inside = total;
    return count;
}

/* Gives the column's length, or SIZE_MAX if the leaves disagree. */
static size_t build(const LgStoredField *field, LgLeafRows *leaves, Place place, LgContext *context, LgColumn *column) {
    if (!field->n_members)
        return build_leaf(field, leaves, place, context, column);
    bool repeats = field->type.id != LG_STRUCT;
    Place inside = {field->definition + repeats, place.repetition + repeats};
    size_t n_inside = 0, count = build_spans(field, leaves, place, inside, context, column, &n_inside);
    LgColumn *children = lg_arena_new(&context->arena, LgColumn, field->n_members);
    column->children = children;
    for (size_t i = 0; i < field->n_members; i++) {
        const LgStoredField *member = &field->members[i];
        if (build(member, leaves + (member->first_leaf - field->first_leaf), inside, context, &children[i]) != n_inside)
            return SIZE_MAX;
        lg_column_flatten(context, &children[i], n_inside);
    }
    return count;
}

gboolean lg_field_read(const LgStoredField *field, LgLeafReader *const *readers, size_t n_rows, LgContext *context,
                       LgColumn *column) {
    LgLeafRows *leaves = lg_arena_new(&context->arena, LgLeafRows, field->n_leaves);
    for (size_t i = 0; i < field->n_leaves; i++)
        if (!lg_leaf_reader_read(readers[i], n_rows, &context->arena, &leaves[i], &context->stop))
            return FALSE;
    return build(field, leaves, (Place){0}, context, column) != SIZE_MAX ||
           lg_parquet_damaged(&context->stop, "the parts of a nested column do not agree");
}
