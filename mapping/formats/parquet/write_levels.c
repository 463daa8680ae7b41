#include "mapping/formats/parquet/write_levels.h"

#include "mapping/column/cpu.h"

/* A larger dictionary would cost more to keep track of than its rows do to hash. */
enum { MOST_SHARED_ENTRIES = 1 << 17 };

static bool has_null(const LgColumn *column, size_t n_rows) {
    size_t row = 0;
    while (row < n_rows && column->type.id != LG_NULL && lg_column_is_valid(column, row))
        row++;
    return row < n_rows;
}

size_t lg_parquet_admit(const LgParquetLayout *layout, const LgParquetBranch *field, LgContext *context,
                        LgColumn column, size_t n_rows) {
    if (field->n_members || field->is_key || column.form != LG_DICTIONARY)
        lg_column_flatten(context, &column, n_rows);
    if (field->is_key && has_null(&column, n_rows))
        lg_context_stop(context, LG_ERROR_DATA,
                        "field \"%s\": a map has a NULL key, which Parquet cannot hold\n"
                        "  filter out such rows, or leave the field out",
                        field->shown);
    if (field->id == LG_NULL)
        return n_rows;
    if (!field->n_members)
        return lg_parquet_leaf_admit(&layout->leaves[field->first_leaf], context, &column, n_rows);

    size_t size = n_rows;
    for (size_t i = 0; i < field->n_members && !context->stop; i++) {
        size_t n_entries;
        LgColumn member = lg_column_member(context, &column, n_rows, i, &n_entries);
        size += lg_parquet_admit(layout, &field->members[i], context, member, n_entries);
    }
    return size;
}

/* The slots so far down a branch. Those whose definition level is `depth` stand for the rows of its column, in order;
 * the others ended higher up. */
typedef struct {
    size_t count;
    const uint16_t *repetition; /* NULL: all 0. */
    const uint16_t *definition; /* NULL: all `depth`. */
    unsigned depth, n_lists;
} Slots;

LG_VECTORISED(spell_levels, (const uint64_t *valid, size_t count, unsigned depth, uint16_t *levels),
              (valid, count, depth, levels)) {
    static const uint16_t bits[] = {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
    for (size_t first = 0; first < count; first += G_N_ELEMENTS(bits)) {
        uint16_t some = valid[first / 64] >> first % 64;
#pragma GCC unroll 1
        for (size_t i = 0; i < G_N_ELEMENTS(bits); i++) /* What goes past the end falls in the room left for it. */
            levels[first + i] = depth + ((some & bits[i]) != 0);
    }
}

/* Goes down through an optional element. */
static Slots pass_nulls(LgContext *context, Slots slots, const LgColumn *column) {
    const unsigned depth = slots.depth++;
    const uint16_t *above = slots.definition;
    if (!above && !column->valid)
        return slots;
    uint16_t *levels = lg_arena_new(&context->arena, uint16_t, slots.count + 16);
    if (above)
        for (size_t slot = 0, row = 0; slot < slots.count; slot++)
            levels[slot] = above[slot] + (above[slot] == depth && lg_column_is_valid(column, row++));
    else
        spell_levels(column->valid, slots.count, depth, levels);
    slots.definition = levels;
    return slots;
}

/* Goes down through the repeated group of a list or a map: each of its entries gets a slot. */
static Slots pass_entries(LgContext *context, Slots slots, const LgColumn *column, size_t n_rows) {
    const LgSpan *spans = column->values;
    size_t most = slots.count;
    for (size_t row = 0; row < n_rows; row++)
        most += spans[row].count;
    uint16_t *repetition = lg_arena_new(&context->arena, uint16_t, most);
    uint16_t *definition = lg_arena_new(&context->arena, uint16_t, most);

    size_t count = 0;
    for (size_t slot = 0, row = 0; slot < slots.count; slot++) {
        unsigned level = slots.definition ? slots.definition[slot] : slots.depth;
        while (level == slots.depth && !lg_column_is_valid(column, row))
            row++;
        uint32_t n_entries = level == slots.depth ? spans[row++].count : 0;
        repetition[count] = slots.repetition ? slots.repetition[slot] : 0;
        definition[count++] = level + (n_entries > 0);
        for (uint32_t i = 1; i < n_entries; i++) {
            repetition[count] = slots.n_lists + 1;
            definition[count++] = level + 1;
        }
    }
    return (Slots){count, repetition, definition, slots.depth + 1, slots.n_lists + 1};
}

/* Called with a constant `width`, so that each copy is one move. */
static inline const void *drop_nulls(LgContext *context, const void *values, size_t width, const uint64_t *valid,
                                     size_t *count) {
    char *dense = lg_arena_take(&context->arena, *count * width);
    size_t n_rows = *count, kept = 0;
    for (size_t first = 0; first < n_rows; first += 64) {
        const char *some = (const char *)values + first * width;
        uint64_t bits = valid[first / 64] & UINT64_MAX >> (64 - MIN(64, n_rows - first));
        if (bits == UINT64_MAX) {
            memcpy(dense + kept * width, some, 64 * width);
            kept += 64;
            continue;
        }
        for (; bits; bits &= bits - 1)
            memcpy(dense + kept++ * width, some + __builtin_ctzll(bits) * width, width);
    }
    *count = kept;
    return dense;
}

static void take_values(const LgParquetLeaf *leaf, LgContext *context, const LgColumn *column, LgLeafRows *rows) {
    rows->values = column->values;
    if (column->valid && lg_type_width(column->type) == 8)
        rows->values = drop_nulls(context, column->values, 8, column->valid, &rows->n_values);
    else if (column->valid)
        rows->values = drop_nulls(context, column->values, 16, column->valid, &rows->n_values);
    if (!leaf->to_micros)
        return;
    int64_t *micros = lg_arena_new(&context->arena, int64_t, rows->n_values);
    for (size_t i = 0; i < rows->n_values; i++)
        micros[i] = ((const int64_t *)rows->values)[i] / LG_NANOS_PER_MICRO;
    rows->values = micros;
}

static uint64_t *no_bits(LgContext *context, size_t n_rows) {
    size_t size = lg_bits_words(n_rows) * sizeof(uint64_t);
    return memset(lg_arena_take(&context->arena, size), 0, size);
}

static void shred_flat(const LgParquetLayout *layout, const LgParquetBranch *branch, LgContext *context,
                       LgColumn column, size_t n_rows, Slots slots, LgLeafRows *out) {
    if (branch->id == LG_NULL)
        column.valid = no_bits(context, n_rows);
    if (!branch->is_key)
        slots = pass_nulls(context, slots, &column);
    if (!branch->n_members) {
        *out = (LgLeafRows){slots.count, n_rows, slots.repetition, slots.definition};
        take_values(&layout->leaves[branch->first_leaf], context, &column, out);
        return;
    }
    if (branch->id != LG_STRUCT)
        slots = pass_entries(context, slots, &column, n_rows);
    for (size_t i = 0; i < branch->n_members; i++) {
        size_t n_entries;
        LgColumn member = lg_column_member(context, &column, n_rows, i, &n_entries);
        shred_flat(layout, &branch->members[i], context, member, n_entries, slots, out);
        out += branch->members[i].n_leaves;
    }
}

/* How many entries the rows of a constant or a dictionary reach. */
static size_t count_entries(const LgColumn *column, size_t n_rows) {
    uint32_t last = 0;
    for (size_t row = 0; column->form == LG_DICTIONARY && row < n_rows; row++)
        last = MAX(last, column->indexes[row]);
    return (size_t)last + 1;
}

/* Leaves a constant or a dictionary as it is, if that saves hashing. */
static bool shred_indexed(LgContext *context, const LgColumn *column, size_t n_rows, LgLeafRows *out) {
    static const uint32_t first_entry[LG_BATCH_ROWS];
    uint64_t id = column->form == LG_DICTIONARY ? column->dictionary_id : 0;
    size_t n_entries = id ? column->n_entries : count_entries(column, n_rows);
    if (n_entries > (id ? MOST_SHARED_ENTRIES : n_rows))
        return false;
    const uint32_t *indexes = column->form == LG_CONSTANT ? first_entry : column->indexes;
    *out = (LgLeafRows){n_rows, n_rows, NULL, NULL, column->values, indexes, n_entries, id};
    if (!column->valid)
        return true;

    uint16_t *levels = lg_arena_new(&context->arena, uint16_t, n_rows);
    uint32_t *kept = lg_arena_new(&context->arena, uint32_t, n_rows);
    size_t count = 0;
    for (size_t row = 0; row < n_rows; row++) {
        kept[count] = indexes[row];
        count += levels[row] = lg_bits_get(column->valid, indexes[row]);
    }
    out->n_values = count;
    out->definition = levels;
    out->indexes = kept;
    return true;
}

void lg_parquet_shred(const LgParquetLayout *layout, const LgParquetBranch *field, LgContext *context, LgColumn column,
                      size_t n_rows, LgLeafRows *out) {
    bool is_as_stored = !field->n_members && field->id != LG_NULL && !layout->leaves[field->first_leaf].to_micros;
    if (is_as_stored && column.form != LG_FLAT && shred_indexed(context, &column, n_rows, out))
        return;
    lg_column_flatten(context, &column, n_rows);
    shred_flat(layout, field, context, column, n_rows, (Slots){n_rows}, out);
}
