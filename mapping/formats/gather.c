#include "mapping/formats/gather.h"

#include "common/buffer.h"
#include "common/processors.h"
#include "common/units.h"
#include "mapping/formats/narrow.h"

/* Fewer bytes than this are not worth a thread, nor an arena of their own. */
#define LITTLE LG_MIB

/* A dictionary is worth keeping if it has no more entries than this for each row of the first batch that uses it. */
enum { MOST_ENTRIES_PER_ROW = 4 };

typedef struct Kept Kept;
struct Kept {
    LgColumn column;  /* Without what `numbers` stands for. Flat text has its bytes, end to end, in `values`. */
    size_t count;     /* Of `numbers`. */
    LgNarrow numbers; /* A dictionary's indexes; or whole numbers; or the lengths of texts or of spans. */
    const Kept *members;
};

typedef struct {
    size_t n_rows, n_columns;
    const Kept *columns;
} KeptBatch;

void lg_gather_init(LgGather *gather, LgPool *pool) {
    *gather = (LgGather){.batches = g_array_new(FALSE, FALSE, sizeof(KeptBatch))};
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

static void *keep(LgGather *gather, const void *data, size_t size) {
    void *copy = lg_arena_take(&gather->store.arena, size);
    return size ? memcpy(copy, data, size) : copy;
}

static uint64_t *keep_valid(LgGather *gather, const LgColumn *column, size_t count) {
    return column->valid ? keep(gather, column->valid, lg_bits_words(count) * sizeof *column->valid) : NULL;
}

/* Copies the bytes end to end. */
static char *keep_texts(LgGather *gather, const LgView *views, size_t count) {
    size_t size = 1;
    for (size_t i = 0; i < count; i++)
        size += views[i].length;
    gather->size += size;
    char *texts = lg_arena_take(&gather->store.arena, size), *at = texts;
    for (size_t i = 0; i < count; i++)
        at = lg_copy_padded(at, views[i].data, views[i].length);
    return texts;
}

static void *keep_entries(LgGather *gather, const LgColumn *column) {
    void *values = keep(gather, column->values, column->n_entries * lg_type_width(column->type));
    if (lg_type_storage(column->type) == LG_STORAGE_VIEW) {
        LgView *views = values;
        const char *at = keep_texts(gather, views, column->n_entries);
        for (size_t i = 0; i < column->n_entries; at += views[i++].length)
            views[i].data = at;
    }
    return values;
}

/* `before` is the same field in the batch before, or NULL. */
static bool keep_dictionary(LgGather *gather, LgContext *context, const Kept *before, Kept *kept) {
    LgColumn *column = &kept->column;
    if (column->form != LG_DICTIONARY || !column->dictionary_id || lg_type_is_nested(column->type))
        return false;
    bool is_known = before && before->column.dictionary_id == column->dictionary_id;
    if (!is_known && column->n_entries > MOST_ENTRIES_PER_ROW * kept->count)
        return false;
    int64_t *indexes = lg_arena_new(&context->arena, int64_t, kept->count);
    for (size_t i = 0, count = kept->count; i < count; i++)
        indexes[i] = column->indexes[i];
    kept->numbers = lg_narrow(&gather->store.arena, indexes, kept->count);
    *column = (LgColumn){column->type,
                         LG_DICTIONARY,
                         is_known ? before->column.values : keep_entries(gather, column),
                         keep_valid(gather, column, column->n_entries),
                         .dictionary_id = column->dictionary_id,
                         .n_entries = column->n_entries};
    return true;
}

static Kept keep_column(LgGather *gather, LgContext *context, LgColumn column, size_t n_rows, const Kept *before);

static const Kept *keep_members(LgGather *gather, LgContext *context, const LgColumn *column, size_t count) {
    Kept *members = lg_arena_new(&gather->store.arena, Kept, column->type.members->count);
    for (size_t i = 0; i < column->type.members->count; i++) {
        size_t n_entries;
        LgColumn member = lg_column_member(context, column, count, i, &n_entries);
        members[i] = keep_column(gather, context, member, n_entries, NULL);
    }
    return members;
}

static LgNarrow keep_lengths(LgGather *gather, LgContext *context, const LgColumn *column, size_t count) {
    int64_t *lengths = lg_arena_new(&context->arena, int64_t, count);
    const LgSpan *spans = column->values;
    const LgView *views = column->values;
    if (lg_type_is_nested(column->type))
        for (size_t i = 0; i < count; i++)
            lengths[i] = spans[i].count;
    else
        for (size_t i = 0; i < count; i++)
            lengths[i] = views[i].length;
    return lg_narrow(&gather->store.arena, lengths, count);
}

static Kept keep_column(LgGather *gather, LgContext *context, LgColumn column, size_t n_rows, const Kept *before) {
    size_t width = lg_type_width(column.type), count = column.form == LG_CONSTANT ? 1 : n_rows;
    gather->size += sizeof(Kept) + n_rows * width;
    Kept kept = {column, count};
    if (keep_dictionary(gather, context, before, &kept))
        return kept;
    if (column.form == LG_DICTIONARY)
        lg_column_flatten(context, &column, n_rows);
    kept.column = (LgColumn){column.type, column.form, .valid = keep_valid(gather, &column, count)};
    switch (lg_type_storage(column.type)) {
    case LG_STORAGE_INT64:
        kept.numbers = lg_narrow(&gather->store.arena, column.values, count);
        break;
    case LG_STORAGE_VIEW:
        kept.numbers = keep_lengths(gather, context, &column, count);
        kept.column.values = keep_texts(gather, column.values, count);
        break;
    case LG_STORAGE_SPAN:
        kept.numbers = keep_lengths(gather, context, &column, count);
        kept.members = keep_members(gather, context, &column, count);
        break;
    default:
        kept.column.values = keep(gather, column.values, count * width);
    }
    return kept;
}

static const KeptBatch *batch_at(const LgGather *gather, size_t index) {
    return &g_array_index(gather->batches, KeptBatch, index);
}

void lg_gather_add(LgGather *gather, LgContext *context, const LgBatch *batch) {
    const Kept *before = gather->batches->len ? batch_at(gather, gather->batches->len - 1)->columns : NULL;
    Kept *columns = lg_arena_new(&gather->store.arena, Kept, batch->n_columns);
    for (size_t i = 0; i < batch->n_columns; i++) {
        LgArenaMark mark = lg_arena_mark(&context->arena);
        columns[i] = keep_column(gather, context, batch->columns[i], batch->n_rows, before ? &before[i] : NULL);
        lg_arena_rewind(&context->arena, mark);
    }
    g_array_append_vals(gather->batches, &(KeptBatch){batch->n_rows, batch->n_columns, columns}, 1);
    gather->n_rows += batch->n_rows;
}

static LgColumn restore(LgArena *arena, const Kept *kept) {
    LgColumn column = kept->column;
    const size_t count = kept->count;
    if (!kept->numbers.data)
        return column;
    const int64_t *numbers = lg_narrow_widen(arena, kept->numbers, count);
    if (column.form == LG_DICTIONARY) {
        uint32_t *indexes = lg_arena_new(arena, uint32_t, count);
        for (size_t i = 0; i < count; i++)
            indexes[i] = numbers[i];
        column.indexes = indexes;
    } else if (lg_type_storage(column.type) == LG_STORAGE_VIEW) {
        const char *at = column.values;
        LgView *views = column.values = lg_arena_new(arena, LgView, count);
        for (size_t i = 0; i < count; at += numbers[i++])
            views[i] = (LgView){at, numbers[i]};
    } else if (lg_type_is_nested(column.type)) {
        LgSpan *spans = column.values = lg_arena_new(arena, LgSpan, count);
        for (size_t i = 0, start = 0; i < count; start += numbers[i++])
            spans[i] = (LgSpan){start, numbers[i]};
        LgColumn *children = lg_arena_new(arena, LgColumn, column.type.members->count);
        for (size_t i = 0; i < column.type.members->count; i++)
            children[i] = restore(arena, &kept->members[i]);
        column.children = children;
    } else {
        column.values = (void *)numbers;
    }
    return column;
}

size_t lg_gather_n_batches(const LgGather *gather) {
    return gather->batches->len;
}

/* One column's pieces lie far apart, so each would begin with a wait for memory. */
static void fetch_ahead(const LgGather *gather, size_t index, size_t column) {
    enum { LINE = 64, MOST = 16 * LINE };
    if (index + 2 < gather->batches->len) {
        const Kept *later = &batch_at(gather, index + 2)->columns[column];
        __builtin_prefetch(later);
        __builtin_prefetch(&later->numbers);
    }
    if (index + 1 == gather->batches->len)
        return;
    const Kept *next = &batch_at(gather, index + 1)->columns[column];
    for (size_t at = 0; at < MIN(next->count * next->numbers.width, MOST); at += LINE)
        __builtin_prefetch((const char *)next->numbers.data + at);
    __builtin_prefetch(next->column.values);
    __builtin_prefetch(next->column.valid);
}

LgBatch lg_gather_batch(const LgGather *gather, size_t index, size_t first_column, size_t n_columns, LgArena *arena) {
    const KeptBatch *kept = batch_at(gather, index);
    if (n_columns == 1)
        fetch_ahead(gather, index, first_column);
    n_columns = MIN(n_columns, kept->n_columns - first_column);
    LgBatch batch = {kept->n_rows, n_columns, lg_arena_new(arena, LgColumn, n_columns)};
    for (size_t i = 0; i < n_columns; i++)
        batch.columns[i] = restore(arena, &kept->columns[first_column + i]);
    return batch;
}

void lg_gather_take(LgGather *gather, LgGather *from) {
    if (from->size < LITTLE) {
        for (guint i = 0; i < from->batches->len; i++) {
            LgBatch batch = lg_gather_batch(from, i, 0, SIZE_MAX, &from->store.arena);
            lg_gather_add(gather, &from->store, &batch);
        }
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
    LgPool *pool;
    LgColumnTask task;
    void *data;
    int n_columns, next;
} Work;

static gpointer work_through(gpointer data) {
    Work *work = data;
    g_auto(LgContext) context;
    lg_context_init(&context, work->pool);
    for (int column = g_atomic_int_add(&work->next, 1); column < work->n_columns;
         column = g_atomic_int_add(&work->next, 1)) {
        lg_arena_reset(&context.arena);
        work->task(column, &context, work->data);
    }
    return NULL;
}

void lg_each_column(size_t n_columns, size_t size, LgPool *pool, LgColumnTask task, void *data) {
    Work work = {pool, task, data, (int)n_columns};
    size_t n_threads = MIN(size / LITTLE, MIN(lg_n_processors(), n_columns));
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    while (threads->len + 1 < n_threads)
        g_ptr_array_add(threads, g_thread_new("columns", work_through, &work));
    work_through(&work);
    for (guint i = 0; i < threads->len; i++)
        g_thread_join(threads->pdata[i]);
}

LgGatherLimits lg_gather_limits(size_t n_leaves, const LgPool *pool) {
    size_t most = CLAMP(lg_pool_budget(pool) / 4, 4 * LG_MIB, 256 * LG_MIB);
    size_t full = MIN(MAX(n_leaves * 256 * LG_KIB, 16 * LG_MIB), most);
    return (LgGatherLimits){.alone = CLAMP(n_leaves * 64 * LG_KIB, LITTLE, full / 2), .full = full};
}
