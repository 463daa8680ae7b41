/* One worker's part in grouping: finds each row's group and updates it. */
#include "common/units.h"
#include "mapping/group/held.h"

/* A table that has met hardly any key twice by its trial size is not worth growing: the next ones stay in the cache,
 * and most of them are not even searched. */
#define SMALL_TABLE_BYTES LG_MIB
#define TRIAL_TABLE_BYTES (12 * LG_MIB)
enum { MOST_CODES = 1 << 17, SMALL_TABLES_BETWEEN_TRIALS = 512, SMALL_TABLES_BETWEEN_SEARCHES = 16 };

struct LgGatherer {
    LgGrouping *grouping;
    LgGroupTable table;
    uint64_t n_rows;     /* That the table has seen. */
    unsigned stay_small; /* For this many more tables. */
    uint64_t stamp;      /* Of the next row; 0 between parts. */
    GArray *batches;     /* LgNewGroups. */
    size_t counted;      /* The table's bytes, as the held groups know them. */

    /* While every key is a dictionary: the group of each combination of entries, or NULL if it has not come yet. */
    LgBuffer coded;
    uint64_t *dictionary_ids;
};

LgGatherer *lg_gatherer_new(LgGrouping *grouping) {
    LgGatherer *gatherer = g_new(LgGatherer, 1);
    *gatherer = (LgGatherer){grouping, .batches = g_array_new(FALSE, FALSE, sizeof(LgNewGroups)),
                             .coded = {grouping->session->pool},
                             .dictionary_ids = g_new0(uint64_t, grouping->request.keys->len)};
    lg_group_table_init(&gatherer->table, &grouping->shape, grouping->session->pool);
    return gatherer;
}

LgGrouping *lg_gatherer_grouping(const LgGatherer *gatherer) {
    return gatherer->grouping;
}

void lg_gatherer_free(LgGatherer *gatherer) {
    lg_group_table_clear(&gatherer->table);
    lg_buffer_clear(&gatherer->coded);
    g_array_unref(gatherer->batches);
    g_free(gatherer->dictionary_ids);
    g_free(gatherer);
}

static void find_by_key(LgGatherer *gatherer, LgContext *context, LgBatch *batch, char **groups) {
    const GArray *fields = gatherer->grouping->request.keys;
    const LgView *keys = lg_keys_encode(context, batch, (LgKeyField *)fields->data, fields->len);
    if (context->stop)
        return;
    if (gatherer->stay_small % SMALL_TABLES_BETWEEN_SEARCHES)
        lg_group_table_append(&gatherer->table, keys, batch->n_rows, groups);
    else
        lg_group_table_find(&gatherer->table, keys, batch->n_rows, groups);
}

/* Numbers each row's combination of dictionary entries, and makes `coded` fit. FALSE if that would not pay. */
static bool find_codes(LgGatherer *gatherer, const LgBatch *batch, uint32_t *codes) {
    const GArray *fields = gatherer->grouping->request.keys;
    size_t n_codes = 1;
    bool lasts = true;
    for (guint i = 0; i < fields->len; i++) {
        const LgColumn *column = &batch->columns[g_array_index(fields, LgKeyField, i).column];
        lasts &= column->dictionary_id != 0;
        if (column->form != LG_DICTIONARY || (n_codes *= column->n_entries) > (lasts ? MOST_CODES : LG_BATCH_ROWS))
            return false;
    }

    bool is_known = lasts && gatherer->coded.length;
    memset(codes, 0, batch->n_rows * sizeof *codes);
    for (guint i = 0; i < fields->len; i++) {
        const LgColumn column = batch->columns[g_array_index(fields, LgKeyField, i).column];
        for (size_t row = 0, n_rows = batch->n_rows; row < n_rows; row++)
            codes[row] = codes[row] * column.n_entries + column.indexes[row];
        is_known &= gatherer->dictionary_ids[i] == column.dictionary_id;
        gatherer->dictionary_ids[i] = column.dictionary_id;
    }
    if (!is_known) {
        gatherer->coded.length = 0;
        memset(lg_buffer_extend(&gatherer->coded, n_codes * sizeof(char *)), 0, n_codes * sizeof(char *));
    }
    return true;
}

/* Looks up one row for each code that is new. */
static void find_by_code(LgGatherer *gatherer, LgContext *context, const LgBatch *batch, const uint32_t *codes,
                         char **groups) {
    static char pending;
    char **coded = (char **)gatherer->coded.data;
    uint32_t rows[LG_BATCH_ROWS];
    size_t count = 0;
    for (size_t row = 0; row < batch->n_rows; row++) {
        if (!coded[codes[row]]) {
            coded[codes[row]] = &pending;
            rows[count++] = row;
        }
    }
    if (count) {
        LgBatch firsts = *batch;
        lg_batch_keep(context, &firsts, rows, count);
        find_by_key(gatherer, context, &firsts, groups);
    }
    for (size_t i = 0; !context->stop && i < count; i++)
        coded[codes[rows[i]]] = groups[i];
    for (size_t row = 0; row < batch->n_rows; row++)
        groups[row] = coded[codes[row]];
}

/* Does all that can reject a row, and drops those that it did. The values to aggregate follow the batch's columns. */
static void prepare(const LgGrouping *grouping, LgContext *context, LgBatch *batch) {
    for (size_t i = 0; i < grouping->n_fields && !context->stop; i++)
        if (grouping->needs[i] & LG_NEED_VALUES && batch->columns[i].form == LG_UNREAD) /* Dictionaries stay. */
            lg_batch_values(context, batch, i);

    const GPtrArray *values = grouping->request.aggregates ? grouping->request.aggregates->values : NULL;
    size_t n_values = values ? values->len : 0, n_fields = grouping->n_fields;
    LgColumn *columns = lg_arena_new(&context->arena, LgColumn, n_fields + n_values);
    memcpy(columns, batch->columns, n_fields * sizeof *columns);
    for (size_t i = 0; i < n_values && !context->stop; i++) {
        columns[n_fields + i] = lg_expression_evaluate(values->pdata[i], context, batch);
        lg_column_flatten(context, &columns[n_fields + i], batch->n_rows);
    }
    if (context->stop)
        return;
    batch->columns = columns;
    batch->n_columns = n_fields + n_values;
    lg_batch_drop_failed(context, batch);
    batch->n_columns = n_fields;
}

static bool has_repeats(const LgGatherer *gatherer) {
    return gatherer->table.count < gatherer->n_rows - gatherer->n_rows / 32;
}

/* Tells the held groups that the table now has so many bytes. FALSE if there is no room for more of them. */
static bool may_hold(LgGatherer *gatherer, size_t bytes) {
    gssize change = (gssize)(bytes - gatherer->counted);
    gatherer->counted = bytes;
    return gatherer->grouping->held && lg_held_groups_count(gatherer->grouping->held, change);
}

static gboolean pass_on(LgGatherer *gatherer, bool is_last, GError **error) {
    const LgGrouping *grouping = gatherer->grouping;
    LgGroupTable *table = &gatherer->table;
    size_t bytes = lg_group_table_bytes(table);
    if (!may_hold(gatherer, is_last ? bytes : bytes + table->arena_used)) /* The copy is about as large at most. */
        return (!grouping->held || lg_held_groups_spill(grouping->held, error)) &&
               lg_groups_deal(table, grouping->spill, 0, error);
    lg_held_groups_add(grouping->held, table, gatherer->batches, is_last);
    if (!is_last)
        lg_group_table_reset(table);
    may_hold(gatherer, 0);
    return TRUE;
}

gboolean lg_gatherer_flush(LgGatherer *gatherer, bool is_last, GError **error) {
    if (has_repeats(gatherer))
        gatherer->stay_small = 0;
    else
        gatherer->stay_small = gatherer->stay_small ? gatherer->stay_small - 1 : SMALL_TABLES_BETWEEN_TRIALS - 1;
    gatherer->n_rows = gatherer->coded.length = 0;
    gboolean passed = pass_on(gatherer, is_last, error);
    g_array_set_size(gatherer->batches, 0);
    return passed;
}

/* While groups are held, a table may also take some of their room. */
static gboolean keep_in_bounds(LgGatherer *gatherer, GError **error) {
    const LgGrouping *grouping = gatherer->grouping;
    size_t bytes = lg_group_table_bytes(&gatherer->table);
    bool holds = may_hold(gatherer, bytes);
    if (!holds && grouping->held && !lg_held_groups_spill(grouping->held, error))
        return FALSE;
    size_t worthwhile = has_repeats(gatherer) ? SIZE_MAX : gatherer->stay_small ? SMALL_TABLE_BYTES : TRIAL_TABLE_BYTES;
    return bytes <= MIN(grouping->table_bytes * (holds ? 2 : 1), worthwhile) ||
           lg_gatherer_flush(gatherer, false, error);
}

void lg_gatherer_add(LgGatherer *gatherer, LgContext *context, LgBatch *batch) {
    LgGrouping *grouping = gatherer->grouping;
    if (!gatherer->stamp)
        gatherer->stamp = ++grouping->n_parts << LG_STAMP_ROW_BITS;
    prepare(grouping, context, batch);
    if (context->stop || !batch->n_rows)
        return;

    LgGroupTable *table = &gatherer->table;
    size_t n_groups = table->count, used = table->arena_used;
    char *groups[LG_BATCH_ROWS];
    uint32_t codes[LG_BATCH_ROWS];
    if (find_codes(gatherer, batch, codes))
        find_by_code(gatherer, context, batch, codes, groups);
    else
        find_by_key(gatherer, context, batch, groups);

    LgUpdate update = {
        context, table, batch, batch->columns + grouping->n_fields, groups, gatherer->stamp, table->count - n_groups};
    for (size_t i = 0; !context->stop && i < grouping->n_accumulators; i++)
        grouping->accumulators[i].ops->update(&grouping->accumulators[i], &update);
    if (update.n_new)
        g_array_append_vals(gatherer->batches,
                            &(LgNewGroups){gatherer->stamp, n_groups, update.n_new, table->arena_used - used}, 1);
    gatherer->stamp += batch->n_rows;
    gatherer->n_rows += batch->n_rows;

    if (!context->stop && lg_group_table_bytes(table) != gatherer->counted)
        keep_in_bounds(gatherer, &context->stop);
}

uint64_t lg_gatherer_end_part(LgGatherer *gatherer) {
    uint64_t stamp = gatherer->stamp;
    gatherer->stamp = 0;
    return stamp;
}
