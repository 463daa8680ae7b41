/* One block of each run is at hand. The block whose last record is lowest can be given out whole, and its run moves on;
 * when enough have been, every other run gives what it has up to that record. Since ties are ordered by run, a slice
 * can end among equal keys, and skew does not matter. */
#include "mapping/spill/merge.h"

#include "mapping/column/keys.h"
#include "mapping/spill/tournament.h"

typedef struct {
    const LgSortedRun *run;
    guint next_block;
    GBytes *bytes;     /* What `left` points into. */
    LgRecordSpan left; /* Of the block at hand. */
    const LgRecord *last;
} Cursor;

struct LgMerge {
    LgPool *pool;
    const LgSpillFile *file;
    GTree *open; /* The cursors that have records, by their `last`. */
    size_t n_runs;
    Cursor cursors[];
};

typedef struct {
    LgRecordSpan span;
    const Cursor *cursor;
    GBytes *bytes;
} Piece;

typedef struct {
    LgSlice base;
    GArray *pieces;
    const LgRecord *last;
    LgRecordSpan *spans; /* These are NULL until the first record is asked for. */
    LgTournament *tournament;
    const LgRecord **records;
} Slice;

static int compare(const LgRecord *a, const Cursor *a_cursor, const LgRecord *b, const Cursor *b_cursor) {
    int order = lg_key_compare(lg_record_key(a), lg_record_key(b));
    return order ? order : (a_cursor > b_cursor) - (a_cursor < b_cursor);
}

static int compare_cursors(gconstpointer one, gconstpointer other) {
    const Cursor *a = one, *b = other;
    return compare(a->last, a, b->last, b);
}

static gboolean load_block(LgMerge *merge, Cursor *cursor, GError **error) {
    g_clear_pointer(&cursor->bytes, g_bytes_unref);
    if (cursor->next_block == cursor->run->blocks->len)
        return TRUE;
    const LgRunBlock *block = &g_array_index(cursor->run->blocks, LgRunBlock, cursor->next_block++);
    const char *start = NULL;
    if (cursor->run->bytes) {
        cursor->bytes = g_bytes_ref(cursor->run->bytes);
        start = (const char *)g_bytes_get_data(cursor->bytes, NULL) + block->offset;
    } else {
        char *room = lg_pool_take(merge->pool, block->length);
        cursor->bytes = lg_pool_bytes(room, block->length);
        if (!lg_spill_file_read(merge->file, block->offset, room, block->length, error))
            return FALSE;
        start = room;
    }
    cursor->left = lg_record_span(start, block->length);
    cursor->last = (const LgRecord *)(start + block->last);
    g_tree_insert(merge->open, cursor, cursor);
    return TRUE;
}

LgMerge *lg_merge_new(LgPool *pool, const LgSpillFile *file, LgSortedRun *const *runs, size_t n_runs, GError **error) {
    g_autoptr(LgMerge) merge = g_malloc0(sizeof *merge + n_runs * sizeof(Cursor));
    *merge = (LgMerge){pool, file, g_tree_new(compare_cursors), n_runs};
    for (size_t i = 0; i < n_runs; i++) {
        merge->cursors[i].run = runs[i];
        if (!load_block(merge, &merge->cursors[i], error))
            return NULL;
    }
    return g_steal_pointer(&merge);
}

static void give(Slice *slice, Cursor *cursor, const LgRecord *end) {
    if (end == cursor->left.first)
        return;
    Piece piece = {{cursor->left.first, end}, cursor, g_bytes_ref(cursor->bytes)};
    g_array_append_val(slice->pieces, piece);
    cursor->left.first = end;
}

static void piece_clear(gpointer piece) {
    g_bytes_unref(((Piece *)piece)->bytes);
}

gboolean lg_merge_next_slice(LgMerge *merge, size_t size, LgSlice **slice, GError **error) {
    *slice = NULL;
    if (!g_tree_nnodes(merge->open))
        return TRUE;
    Slice *cut = g_new(Slice, 1);
    *cut = (Slice){.pieces = g_array_new(FALSE, FALSE, sizeof(Piece))};
    g_array_set_clear_func(cut->pieces, piece_clear);

    Cursor *lowest = NULL;
    size_t taken = 0;
    do {
        lowest = g_tree_node_key(g_tree_node_first(merge->open));
        g_tree_remove(merge->open, lowest);
        const LgRunBlock *block = &g_array_index(lowest->run->blocks, LgRunBlock, lowest->next_block - 1);
        taken += block->length;
        cut->last = lowest->last;
        give(cut, lowest, lowest->left.end);
        if (!load_block(merge, lowest, error)) {
            lg_sorted_slice_free(&cut->base);
            return FALSE;
        }
    } while (taken < size && g_tree_nnodes(merge->open));
    for (Cursor *cursor = merge->cursors; cursor < merge->cursors + merge->n_runs; cursor++) {
        const LgRecord *end = cursor->left.first;
        while (cursor->bytes && compare(end, cursor, cut->last, lowest) < 0)
            end = lg_record_next(end);
        give(cut, cursor, end);
    }
    *slice = &cut->base;
    return TRUE;
}

void lg_merge_free(LgMerge *merge) {
    for (size_t i = 0; i < merge->n_runs; i++)
        g_bytes_unref(merge->cursors[i].bytes);
    g_tree_unref(merge->open);
    g_free(merge);
}

static int compare_pieces(gconstpointer one, gconstpointer other) {
    const Piece *a = one, *b = other;
    return (a->cursor > b->cursor) - (a->cursor < b->cursor);
}

static void open_tournament(Slice *slice) {
    g_array_sort(slice->pieces, compare_pieces); /* It is stable. */
    const Piece *pieces = (const Piece *)slice->pieces->data;
    g_autofree LgSpanRun *runs = g_new(LgSpanRun, slice->pieces->len);
    size_t n_runs = 0;
    slice->spans = g_new(LgRecordSpan, slice->pieces->len);
    for (guint i = 0; i < slice->pieces->len; i++) {
        slice->spans[i] = pieces[i].span;
        if (!i || pieces[i].cursor != pieces[i - 1].cursor)
            runs[n_runs++].first = &slice->spans[i];
        runs[n_runs - 1].end = &slice->spans[i + 1];
    }
    slice->tournament = lg_tournament_new(runs, n_runs);
    slice->records = g_new(const LgRecord *, LG_BATCH_ROWS);
}

size_t lg_sorted_slice_next(LgSlice *slice, const LgRecord *const **records) {
    Slice *self = (Slice *)slice;
    if (!self->tournament)
        open_tournament(self);
    *records = self->records;
    return lg_tournament_take(self->tournament, self->records, LG_BATCH_ROWS);
}

const LgRecord *lg_sorted_slice_last(const LgSlice *slice) {
    return ((const Slice *)slice)->last;
}

size_t lg_sorted_slice_count(const LgSlice *slice, LgView start) {
    const GArray *pieces = ((const Slice *)slice)->pieces;
    size_t count = 0;
    for (guint i = 0; i < pieces->len; i++) {
        LgRecordSpan span = g_array_index(pieces, Piece, i).span;
        for (const LgRecord *record = span.first; record < span.end; record = lg_record_next(record))
            count += lg_key_equal((LgView){record->bytes, MIN(record->key_length, start.length)}, start);
    }
    return count;
}

void lg_sorted_slice_free(LgSlice *slice) {
    Slice *self = (Slice *)slice;
    g_free((void *)self->records);
    g_free(self->tournament);
    g_free(self->spans);
    g_array_unref(self->pieces);
    g_free(self);
}
