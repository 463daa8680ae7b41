#include "mapping/formats/parquet/read_group.h"

#include "mapping/formats/parquet/read_leaf.h"

enum {
    HEADER_SLACK = 100,    /* Old parquet-mr left the dictionary page's header out of a chunk's length. */
    BATCH_BYTES = 8 << 20, /* Rows that are wide or long make shorter batches. */
    SLICE_WEIGHT = 4,      /* In the request's `slice_bytes`: the most that a slice should decode to. */
    HELD_WHOLE = 8,        /* Likewise: the most that a remote group may take, and still come all at once. */
};

struct LgGroupReading {
    const LgGroupPass *pass;
    const LgStoredGroup *stored;
    GArray *leaves; /* size_t: those that are needed. */
    GArray *places; /* LgRange, one for each of them. */
    uint64_t n_bytes, slice_rows, batch_rows, next_row;

    GMutex lock;
    LgRanges *ranges; /* NULL if the chunks come bit by bit. */
    GError *failure;
    GPtrArray *pages; /* LgPages, one for each of `leaves`, or none until `ranges` has arrived. */
    GQueue open;      /* The slices not yet freed, in order. */
};

typedef struct {
    LgSlice base;
    LgGroupReading *group;
    uint64_t first_row, row, end_row;
    GPtrArray *readers; /* LgLeafReader, one for each of the group's `leaves`. */
} Slice;

static void clear_group(gpointer data) {
    LgGroupReading *group = data;
    g_ptr_array_unref(group->pages);
    g_clear_pointer(&group->ranges, lg_ranges_free);
    g_clear_error(&group->failure);
    g_array_unref(group->leaves);
    g_array_unref(group->places);
    g_mutex_clear(&group->lock);
}

void lg_group_unref(LgGroupReading *group) {
    g_atomic_rc_box_release_full(group, clear_group);
}

static const LgInput *input_of(const LgGroupPass *pass) {
    return pass->request->inputs->pdata[0];
}

static gboolean fail_in_field(const LgGroupPass *pass, size_t field, GError **error) {
    g_prefix_error(error, "%s: column \"%s\": ", input_of(pass)->path, pass->schema->fields[field].original);
    return FALSE;
}

/* About how many bytes a chunk decodes to. With a dictionary that may be far more than its pages hold. */
static uint64_t weigh(const LgStoredLeaf *leaf, const LgStoredChunk *chunk) {
    enum { UNKNOWN_TEXT = 64, LONGEST_GUESS = 1 << 16 };
    uint64_t each = MAX(leaf->width, sizeof(int64_t));
    if (!leaf->width && !chunk->value_bytes) {
        LgStoredStatistics samples = lg_footer_statistics(chunk);
        each += samples.most.at ? (samples.least.left + samples.most.left) / 2 : UNKNOWN_TEXT;
    }
    return MAX(chunk->expanded_length, chunk->n_values * MIN(each, LONGEST_GUESS) + chunk->value_bytes);
}

static gboolean add_chunk(LgGroupReading *group, size_t leaf, uint64_t *weight, GError **error) {
    const LgStoredChunk *chunk = lg_footer_chunk(group->pass->footer, group->stored, leaf);
    uint64_t size = input_of(group->pass)->object->size;
    if (chunk->refusal)
        return lg_fail(error, LG_ERROR_DATA, "%s", chunk->refusal);
    if (!chunk->length || chunk->offset > size || chunk->length > size - chunk->offset ||
        (group->n_bytes += chunk->length) > 2 * size)
        return lg_parquet_damaged(error, "the footer puts the column outside the file");
    LgRange place = {chunk->offset, MIN(chunk->length + HEADER_SLACK, size - chunk->offset)};
    g_array_append_val(group->leaves, leaf);
    g_array_append_val(group->places, place);
    *weight += MIN(weigh(lg_footer_leaf(group->pass->footer, leaf), chunk), UINT64_MAX / LG_MAX_FIELDS / 2);
    return TRUE;
}

static uint64_t divide_up(uint64_t total, uint64_t part) {
    return (total + part - 1) / part;
}

static LgPagesSource source_of(const LgGroupReading *group, size_t index) {
    const LgGroupPass *pass = group->pass;
    size_t leaf = g_array_index(group->leaves, size_t, index);
    return (LgPagesSource){input_of(pass),
                           pass->request->pool,
                           pass->request->cancel,
                           lg_footer_leaf(pass->footer, leaf),
                           lg_footer_chunk(pass->footer, group->stored, leaf),
                           group->slice_rows < group->stored->n_rows ? group->slice_rows : 0};
}

static void cut_and_fetch(LgGroupReading *group, uint64_t weight) {
    const LgReadRequest *request = group->pass->request;
    const LgInput *input = input_of(group->pass);
    const LgRange *places = (const LgRange *)group->places->data;
    uint64_t n_rows = group->stored->n_rows;
    /* Values that hardly shrink weigh more, since their pages and the target's are held beside them. */
    uint64_t load = MAX(MAX(weight, n_rows), SLICE_WEIGHT * group->n_bytes);
    uint64_t n_slices = divide_up(load, SLICE_WEIGHT * request->slice_bytes);
    n_slices += n_slices > 1 && n_slices % 2; /* Cores come in pairs. */
    group->slice_rows = divide_up(n_rows, n_slices);
    group->batch_rows = CLAMP(BATCH_BYTES / (weight / n_rows + 1), 1, LG_BATCH_ROWS);

    bool is_remote = lg_ranges_window(input, request->pool) > 0;
    if (n_slices > 1 && (!is_remote || group->n_bytes > HELD_WHOLE * request->slice_bytes)) {
        for (guint i = 0; i < group->places->len; i++) {
            uint64_t step = MAX(places[i].length / n_slices, divide_up(request->slice_bytes, 16));
            g_ptr_array_add(group->pages,
                            lg_pages_in_file(source_of(group, i), places[i].offset, places[i].length, step));
        }
    } else if (group->places->len) {
        group->ranges = lg_ranges_start(input, places, group->places->len, request->pool, request->cancel);
    }
}

LgGroupReading *lg_group_start(const LgGroupPass *pass, const LgStoredGroup *stored, GError **error) {
    LgGroupReading *group = g_atomic_rc_box_new0(LgGroupReading);
    *group = (LgGroupReading){pass, stored, g_array_new(FALSE, FALSE, sizeof(size_t)),
                              g_array_new(FALSE, FALSE, sizeof(LgRange)),
                              .pages = g_ptr_array_new_with_free_func((GDestroyNotify)lg_pages_free)};
    g_mutex_init(&group->lock);
    uint64_t weight = 0;
    for (size_t i = 0; i < pass->schema->count; i++) {
        const LgStoredField *field = &pass->footer->schema.root.members[i];
        for (size_t leaf = 0; pass->needs[i] && leaf < field->n_leaves; leaf++) {
            if (!add_chunk(group, field->first_leaf + leaf, &weight, error)) {
                fail_in_field(pass, i, error);
                lg_group_unref(group);
                return NULL;
            }
        }
    }
    cut_and_fetch(group, weight);
    return group;
}

uint64_t lg_group_bytes_started(const LgGroupReading *group) {
    return group->n_bytes;
}

/* The share of the file that its first rows stand for. */
static uint64_t bytes_before(const LgGroupReading *group, uint64_t row) {
    return (LgUint128)input_of(group->pass)->object->size * (group->stored->first_row + row) /
           group->pass->footer->n_rows;
}

LgSlice *lg_group_next_slice(LgGroupReading *group) {
    uint64_t first = group->next_row, end = MIN(first + group->slice_rows, group->stored->n_rows);
    if (first == end)
        return NULL;
    Slice *slice = g_new(Slice, 1);
    *slice = (Slice){{.n_bytes = bytes_before(group, end) - bytes_before(group, first)},
                     g_atomic_rc_box_acquire(group),
                     first,
                     first,
                     end,
                     g_ptr_array_new_with_free_func((GDestroyNotify)lg_leaf_reader_free)};
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&group->lock);
    group->next_row = end;
    g_queue_push_tail(&group->open, slice);
    return &slice->base;
}

void lg_group_free_slice(LgSlice *base) {
    Slice *slice = (Slice *)base;
    LgGroupReading *group = slice->group;
    g_ptr_array_unref(slice->readers);
    g_mutex_lock(&group->lock);
    g_queue_remove(&group->open, slice);
    const Slice *oldest = g_queue_peek_head(&group->open);
    uint64_t row = oldest ? oldest->first_row : group->next_row;
    guint n_chunks = group->pages->len;
    g_mutex_unlock(&group->lock);
    for (guint i = 0; i < n_chunks; i++)
        lg_pages_release(group->pages->pdata[i], row);
    lg_group_unref(group);
    g_free(slice);
}

static gboolean await_chunks(LgGroupReading *group, GError **error) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&group->lock);
    if (!group->ranges || group->pages->len)
        return TRUE;
    if (group->failure || !lg_ranges_wait(group->ranges, &group->failure)) {
        g_propagate_error(error, g_error_copy(group->failure));
        return FALSE;
    }
    for (guint i = 0; i < group->places->len; i++)
        g_ptr_array_add(group->pages, lg_pages_in_memory(source_of(group, i), lg_ranges_data(group->ranges, i),
                                                         g_array_index(group->places, LgRange, i).length));
    return TRUE;
}

/* Where among `count` chunks a slice starts to open them: at 0, 1/2, 1/4, 3/4 and so on. Neighbouring slices often
 * share pages, and in the same order one would only wait while the other expands them. */
static size_t first_to_open(const Slice *slice, size_t count) {
    size_t first = 0;
    for (uint64_t number = slice->first_row / slice->group->slice_rows; number; number /= 2) {
        count /= 2;
        first += number % 2 * count;
    }
    return first;
}

static size_t field_of(const LgGroupPass *pass, size_t leaf) {
    const LgStoredField *fields = pass->footer->schema.root.members;
    size_t field = 0;
    while (leaf >= fields[field].first_leaf + fields[field].n_leaves)
        field++;
    return field;
}

static gboolean open_slice(Slice *slice, LgArena *arena, GError **error) {
    LgGroupReading *group = slice->group;
    const LgGroupPass *pass = group->pass;
    if (!await_chunks(group, error))
        return FALSE;
    const size_t *leaves = (const size_t *)group->leaves->data, count = group->leaves->len;
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(slice->readers, lg_leaf_reader_new(lg_footer_leaf(pass->footer, leaves[i]),
                                                           group->pages->pdata[i], pass->request->pool));
    for (size_t n = 0, first = first_to_open(slice, count); n < count; n++) {
        size_t i = (first + n) % count;
        if (!lg_leaf_reader_seek(slice->readers->pdata[i], slice->first_row, arena, error))
            return fail_in_field(pass, field_of(pass, leaves[i]), error);
    }
    return TRUE;
}

static gboolean read_field(const LgStoredField *field, gpointer *readers, size_t n_rows, LgContext *context,
                           LgColumn *column) {
    LgLeafRows *leaves = lg_arena_new(&context->arena, LgLeafRows, field->n_leaves);
    for (size_t i = 0; i < field->n_leaves; i++)
        if (!lg_leaf_reader_read(readers[i], n_rows, &context->arena, &leaves[i], &context->stop))
            return FALSE;
    return lg_field_assemble(field, leaves, context, column, &context->stop);
}

gboolean lg_group_next_batch(const LgReader *self, LgSlice *base, LgContext *context, LgBatch *batch) {
    Slice *slice = (Slice *)base;
    const LgGroupReading *group = slice->group;
    const LgGroupPass *pass = group->pass;
    size_t n_rows = MIN(group->batch_rows, slice->end_row - slice->row), n_read = 0;
    if (!n_rows || (slice->row == slice->first_row && !open_slice(slice, &context->arena, &context->stop)))
        return FALSE;

    LgColumn *columns = lg_arena_new(&context->arena, LgColumn, pass->schema->count);
    for (size_t i = 0; i < pass->schema->count; i++) {
        const LgStoredField *field = &pass->footer->schema.root.members[i];
        columns[i] = (LgColumn){field->type, LG_ABSENT};
        if (pass->needs[i] && !read_field(field, slice->readers->pdata + n_read, n_rows, context, &columns[i]))
            return fail_in_field(pass, i, &context->stop);
        n_read += pass->needs[i] ? field->n_leaves : 0;
    }
    LgOrigin *origins = lg_arena_new(&context->arena, LgOrigin, n_rows);
    LgOrigin first = lg_origin(0, group->stored->first_row + slice->row + 1);
    for (size_t row = 0; row < n_rows; row++)
        origins[row] = first + row;
    slice->row += n_rows;
    *batch = (LgBatch){n_rows, pass->schema->count, columns, origins};
    return TRUE;
}
