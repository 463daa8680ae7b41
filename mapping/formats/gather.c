#include "mapping/formats/gather.h"

#include "common/buffer.h"
#include "common/units.h"

/* Fewer bytes than this are not worth a thread, nor an arena of their own. */
#define LITTLE LG_MIB

void lg_gather_init(LgGather *gather, LgPool *pool) {
    *gather = (LgGather){.batches = g_array_new(FALSE, FALSE, sizeof(LgBatch))};
    lg_context_init(&gather->store, pool);
}

void lg_gather_clear(LgGather *gather) {
    g_clear_pointer(&gather->batches, g_array_unref);
    lg_context_clear(&gather->store);
}

void lg_gather_reset(LgGather *gather) {
    g_array_set_size(gather->batches, 0);
    lg_arena_reset(&gather->store.arena);
    gather->size = gather->n_rows = 0;
}

size_t lg_gather_count_entries(const LgColumn *column, size_t n_rows) {
    if (column->form != LG_DICTIONARY)
        return column->form == LG_CONSTANT ? 1 : n_rows;
    uint32_t last = 0;
    for (size_t row = 0; row < n_rows; row++)
        last = MAX(last, column->indexes[row]);
    return (size_t)last + 1;
}

static void *keep(LgGather *gather, const void *data, size_t size) {
    void *copy = lg_arena_take(&gather->store.arena, size);
    return size ? memcpy(copy, data, size) : copy;
}

static void keep_texts(LgGather *gather, LgView *views, size_t count) {
    size_t size = 1;
    for (size_t i = 0; i < count; i++)
        size += views[i].length;
    gather->size += size;
    char *at = lg_arena_take(&gather->store.arena, size);
    for (size_t i = 0; i < count; i++) {
        const char *text = views[i].data;
        views[i].data = at;
        at = lg_copy_padded(at, text, views[i].length);
    }
}

static LgColumn keep_column(LgGather *gather, LgContext *context, LgColumn column, size_t n_rows);

static void keep_members(LgGather *gather, LgContext *context, LgColumn *column, size_t count) {
    LgColumn *children = lg_arena_new(&gather->store.arena, LgColumn, column->type.members->count);
    for (size_t i = 0; i < column->type.members->count; i++) {
        size_t n_entries;
        LgColumn member = lg_column_member(context, column, count, i, &n_entries);
        children[i] = keep_column(gather, context, member, n_entries);
    }
    column->children = children;

    LgSpan *spans = column->values;
    for (size_t i = 0, start = 0; i < count; start += spans[i++].count)
        spans[i].start = start;
}

static LgColumn keep_column(LgGather *gather, LgContext *context, LgColumn column, size_t n_rows) {
    size_t count = lg_gather_count_entries(&column, n_rows), width = lg_type_width(column.type);
    if (count > n_rows) {
        lg_column_flatten(context, &column, n_rows);
        count = n_rows;
    }
    gather->size += sizeof column + n_rows * width;
    LgColumn copy = {column.type, column.form, keep(gather, column.values, count * width), .children = column.children};
    if (column.valid)
        copy.valid = keep(gather, column.valid, lg_bits_words(count) * sizeof *column.valid);
    if (column.form == LG_DICTIONARY)
        copy.indexes = keep(gather, column.indexes, n_rows * sizeof *column.indexes);
    if (lg_type_storage(column.type) == LG_STORAGE_VIEW)
        keep_texts(gather, copy.values, count);
    else if (lg_type_is_nested(column.type))
        keep_members(gather, context, &copy, count);
    return copy;
}

void lg_gather_add(LgGather *gather, LgContext *context, const LgBatch *batch) {
    LgBatch copy = {batch->n_rows, batch->n_columns, lg_arena_new(&gather->store.arena, LgColumn, batch->n_columns)};
    for (size_t i = 0; i < batch->n_columns; i++)
        copy.columns[i] = keep_column(gather, context, batch->columns[i], batch->n_rows);
    g_array_append_val(gather->batches, copy);
    gather->n_rows += batch->n_rows;
}

void lg_gather_take(LgGather *gather, LgGather *from) {
    if (from->size < LITTLE) {
        for (guint i = 0; i < from->batches->len; i++)
            lg_gather_add(gather, &from->store, &g_array_index(from->batches, LgBatch, i));
    } else {
        g_array_append_vals(gather->batches, from->batches->data, from->batches->len);
        gather->size += from->size;
        gather->n_rows += from->n_rows;
        g_ptr_array_extend_and_steal(gather->store.arena.blocks, g_steal_pointer(&from->store.arena.blocks));
        lg_arena_init(&from->store.arena, gather->store.arena.pool);
    }
    lg_gather_reset(from);
}

typedef struct {
    const LgGather *gather;
    LgGatherTask task;
    void *data;
    int n_columns, next;
} Work;

static gpointer work_through(gpointer data) {
    Work *work = data;
    g_auto(LgContext) context;
    lg_context_init(&context, work->gather->store.arena.pool);
    for (int column = g_atomic_int_add(&work->next, 1); column < work->n_columns;
         column = g_atomic_int_add(&work->next, 1)) {
        lg_arena_reset(&context.arena);
        work->task(work->gather, column, &context, work->data);
    }
    return NULL;
}

void lg_gather_each_column(const LgGather *gather, LgGatherTask task, void *data) {
    if (!gather->batches->len)
        return;
    Work work = {gather, task, data, (int)g_array_index(gather->batches, LgBatch, 0).n_columns};
    size_t n_threads = MIN(gather->size / LITTLE, MIN(g_get_num_processors(), (size_t)work.n_columns));
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    while (threads->len + 1 < n_threads)
        g_ptr_array_add(threads, g_thread_new("gather", work_through, &work));
    work_through(&work);
    for (guint i = 0; i < threads->len; i++)
        g_thread_join(threads->pdata[i]);
}

LgGatherLimits lg_gather_limits(size_t n_leaves, const LgPool *pool) {
    size_t most = CLAMP(lg_pool_budget(pool) / 4, 16 * LG_MIB, 256 * LG_MIB);
    size_t full = CLAMP(n_leaves * 256 * LG_KIB, 16 * LG_MIB, most);
    return (LgGatherLimits){.alone = CLAMP(n_leaves * 64 * LG_KIB, LITTLE, full / 2), .full = full};
}
