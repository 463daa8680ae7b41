#include "mapping/formats/parquet/read_group.h"

#include "mapping/formats/gather.h"
#include "mapping/formats/parquet/read_leaf.h"
#include "mapping/formats/parquet/read_whole.h"

enum {
    HEADER_SLACK = 100,    /* Old parquet-mr left the dictionary page's header out of a chunk's length. */
    BATCH_BYTES = 8 << 20, /* Rows that are wide or long make shorter batches. */
    SLICE_WEIGHT = 4,      /* In the request's `slice_bytes`: the most that a slice should decode to. */
    HELD_WHOLE = 8,        /* Likewise: the most that a remote group may take, and still come all at once. */
    LEAST_SHARES = 4, /* A large group goes column by column only if none of them is more than one part in this many. */
};

struct LgGroupReading {
    const LgGroupPass *pass;
    const LgStoredGroup *stored;
    GArray *leaves; /* size_t: those whose values are needed. */
    GArray *wholes; /* LgWholeChunk: the fields that are left for the writer, in order. */
    GArray *places; /* LgRange, one for each of `leaves`, and then of `wholes` if the file is remote. */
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
    g_array_unref(group->wholes);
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
    return lg_parquet_fail_in_column(input_of(pass), pass->schema->fields[field].original, error);
}

/* About how many bytes a chunk decodes to. With a dictionary that may be far more than its pages hold. */
static uint64_t weigh(const LgStoredLeaf *leaf, const LgStoredChunk *chunk) {
    enum { UNKNOWN_TEXT = 64, LONGEST_GUESS = 1 << 16 };
    uint64_t each = MAX(leaf->width, sizeof(int64_t));
    if (!leaf->width && !chunk->value_bytes) {
        LgStoredStatistics samples = lg_footer_statistics(chunk);
        each += samples.most.at ? (samples.least.left + samples.most.left) / 2 : UNKNOWN_TEXT;
    }
    uint64_t weight = MAX(chunk->expanded_length, chunk->n_values * MIN(each, LONGEST_GUESS) + chunk->value_bytes);
    return MIN(weight, UINT64_MAX / LG_MAX_FIELDS / 2);
}

static uint64_t rows_in_batch(uint64_t weight, uint64_t n_rows) {
    return CLAMP(BATCH_BYTES / (weight / n_rows + 1), 1, LG_BATCH_ROWS);
}

/* Of some chunks of a group. */
typedef struct {
    uint64_t n_bytes, weight;
    uint64_t most_bytes, most_weight; /* Of any one. */
} Load;

static gboolean add_to_load(LgGroupReading *group, size_t leaf, Load *load, GError **error) {
    const LgStoredChunk *chunk = lg_footer_chunk(group->pass->footer, group->stored, leaf);
    uint64_t size = input_of(group->pass)->object->size;
    if (chunk->refusal)
        return lg_fail(error, LG_ERROR_DATA, "%s", chunk->refusal);
    if (!chunk->length || chunk->offset > size || chunk->length > size - chunk->offset ||
        (group->n_bytes += chunk->length) > 2 * size)
        return lg_parquet_damaged(error, "the footer puts the column outside the file");
    uint64_t weight = weigh(lg_footer_leaf(group->pass->footer, leaf), chunk);
    *load = (Load){load->n_bytes + chunk->length, load->weight + weight, MAX(load->most_bytes, chunk->length),
                   MAX(load->most_weight, weight)};
    return TRUE;
}

static uint64_t divide_up(uint64_t total, uint64_t part) {
    return (total + part - 1) / part;
}

static uint64_t count_slices(const LgGroupReading *group, Load load) {
    /* Values that hardly shrink weigh more, since their pages and the target's are held beside them. */
    uint64_t weight = MAX(MAX(load.weight, group->stored->n_rows), SLICE_WEIGHT * load.n_bytes);
    uint64_t n_slices = divide_up(weight, SLICE_WEIGHT * group->pass->request->slice_bytes);
    return n_slices + (n_slices > 1 && n_slices % 2); /* Cores come in pairs. */
}

static bool is_remote(const LgGroupPass *pass) {
    return lg_ranges_window(input_of(pass), pass->request->pool) > 0;
}

static bool may_stay_stored(const LgGroupPass *pass, size_t field) {
    return pass->needs[field] == LG_NEED_STORED && !pass->footer->schema.root.members[field].n_members;
}

/* Whether to leave the `stored` chunks for the writer, which makes the group one slice, and one group of the target. */
static bool leaves_whole(const LgGroupReading *group, Load stored, Load others) {
    const LgReadRequest *request = group->pass->request;
    if (stored.weight <= others.weight || count_slices(group, others) > 1 ||
        stored.weight + others.weight < lg_gather_limits(group->pass->footer->schema.leaves->len, request->pool).alone)
        return false;
    if (count_slices(group, (Load){stored.most_bytes, stored.most_weight}) > 1)
        return false;
    return stored.n_bytes <= request->slice_bytes ||
           (!is_remote(group->pass) && stored.most_bytes <= stored.n_bytes / LEAST_SHARES);
}

static LgPagesSource source_of_leaf(const LgGroupReading *group, size_t leaf) {
    const LgGroupPass *pass = group->pass;
    return (LgPagesSource){input_of(pass),
                           pass->request->pool,
                           pass->request->cancel,
                           lg_footer_leaf(pass->footer, leaf),
                           lg_footer_chunk(pass->footer, group->stored, leaf),
                           group->slice_rows < group->stored->n_rows ? group->slice_rows : 0};
}

static LgPagesSource source_of(const LgGroupReading *group, size_t index) {
    return source_of_leaf(group, g_array_index(group->leaves, size_t, index));
}

static void list_chunks(LgGroupReading *group, bool has_wholes, bool is_large) {
    const LgGroupPass *pass = group->pass;
    uint64_t size = input_of(pass)->object->size, n_rows = group->stored->n_rows;
    for (size_t i = 0; i < pass->schema->count; i++) {
        const LgStoredField *field = &pass->footer->schema.root.members[i];
        for (size_t leaf = field->first_leaf; pass->needs[i] && leaf < field->first_leaf + field->n_leaves; leaf++) {
            LgPagesSource source = source_of_leaf(group, leaf);
            LgRange place = {source.chunk->offset,
                             MIN(source.chunk->length + HEADER_SLACK, size - source.chunk->offset)};
            if (has_wholes && may_stay_stored(pass, i)) {
                uint64_t batch_rows = rows_in_batch(weigh(source.leaf, source.chunk), n_rows);
                LgWholeChunk whole = {pass->footer, source, n_rows, batch_rows, i, place, .is_large = is_large};
                g_array_append_val(group->wholes, whole);
            } else {
                g_array_append_val(group->leaves, leaf);
                g_array_append_val(group->places, place);
            }
        }
    }
    for (guint i = 0; is_remote(pass) && i < group->wholes->len; i++)
        g_array_append_val(group->places, g_array_index(group->wholes, LgWholeChunk, i).place);
}

static void cut_and_fetch(LgGroupReading *group, Load stored, Load others) {
    const LgReadRequest *request = group->pass->request;
    bool has_wholes = leaves_whole(group, stored, others);
    Load read = has_wholes ? others : (Load){stored.n_bytes + others.n_bytes, stored.weight + others.weight};
    uint64_t n_slices = count_slices(group, read);
    group->slice_rows = divide_up(group->stored->n_rows, n_slices);
    group->batch_rows = rows_in_batch(read.weight, group->stored->n_rows);
    list_chunks(group, has_wholes, stored.n_bytes > request->slice_bytes);

    const LgRange *places = (const LgRange *)group->places->data;
    if (n_slices > 1 && (!is_remote(group->pass) || group->n_bytes > HELD_WHOLE * request->slice_bytes)) {
        for (guint i = 0; i < group->places->len; i++) {
            uint64_t step = MAX(places[i].length / n_slices, divide_up(request->slice_bytes, 16));
            g_ptr_array_add(group->pages,
                            lg_pages_in_file(source_of(group, i), places[i].offset, places[i].length, step));
        }
    } else if (group->places->len) {
        group->ranges =
            lg_ranges_start(input_of(group->pass), places, group->places->len, request->pool, request->cancel);
    }
}

LgGroupReading *lg_group_start(const LgGroupPass *pass, const LgStoredGroup *stored, GError **error) {
    LgGroupReading *group = g_atomic_rc_box_new0(LgGroupReading);
    *group = (LgGroupReading){pass,
                              stored,
                              g_array_new(FALSE, FALSE, sizeof(size_t)),
                              g_array_new(FALSE, FALSE, sizeof(LgWholeChunk)),
                              g_array_new(FALSE, FALSE, sizeof(LgRange)),
                              .pages = g_ptr_array_new_with_free_func((GDestroyNotify)lg_pages_free)};
    g_mutex_init(&group->lock);
    Load passing = {0}, others = {0};
    for (size_t i = 0; i < pass->schema->count; i++) {
        const LgStoredField *field = &pass->footer->schema.root.members[i];
        for (size_t leaf = 0; pass->needs[i] && leaf < field->n_leaves; leaf++) {
            if (!add_to_load(group, field->first_leaf + leaf, may_stay_stored(pass, i) ? &passing : &others, error)) {
                fail_in_field(pass, i, error);
                lg_group_unref(group);
                return NULL;
            }
        }
    }
    cut_and_fetch(group, passing, others);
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
    for (guint i = group->leaves->len; i < group->places->len; i++)
        g_array_index(group->wholes, LgWholeChunk, i - group->leaves->len).fetched = lg_ranges_data(group->ranges, i);
    for (guint i = 0; i < group->leaves->len; i++)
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

gboolean lg_group_next_batch(const LgReader *self, LgSlice *base, LgContext *context, LgBatch *batch) {
    Slice *slice = (Slice *)base;
    const LgGroupReading *group = slice->group;
    const LgGroupPass *pass = group->pass;
    size_t n_rows = MIN(group->batch_rows, slice->end_row - slice->row), n_read = 0, n_left = 0;
    if (!n_rows || (slice->row == slice->first_row && !open_slice(slice, &context->arena, &context->stop)))
        return FALSE;

    LgColumn *columns = lg_arena_new(&context->arena, LgColumn, pass->schema->count);
    for (size_t i = 0; i < pass->schema->count; i++) {
        const LgStoredField *field = &pass->footer->schema.root.members[i];
        columns[i] = (LgColumn){field->type, LG_ABSENT};
        LgWholeChunk *wholes = (LgWholeChunk *)group->wholes->data;
        if (n_left < group->wholes->len && wholes[n_left].field == i) {
            columns[i] = (LgColumn){field->type, LG_STORED, &wholes[n_left++]};
        } else if (pass->needs[i]) {
            if (!lg_field_read(field, (LgLeafReader **)slice->readers->pdata + n_read, n_rows, context, &columns[i]))
                return fail_in_field(pass, i, &context->stop);
            n_read += field->n_leaves;
        }
    }
    LgOrigin *origins = lg_arena_new(&context->arena, LgOrigin, n_rows);
    LgOrigin first = lg_origin(0, group->stored->first_row + slice->row + 1);
    for (size_t row = 0; row < n_rows; row++)
        origins[row] = first + row;
    slice->row += n_rows;
    for (guint i = 0; slice->row == slice->end_row && i < slice->readers->len; i++)
        lg_leaf_reader_mark(slice->readers->pdata[i]);
    *batch = (LgBatch){n_rows, pass->schema->count, columns, origins};
    return TRUE;
}
