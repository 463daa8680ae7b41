#include "mapping/formats/parquet/read_chunk.h"

#include "mapping/formats/decompress.h"
#include "mapping/formats/parquet/read_values.h"

enum { MOST_HEADER_BYTES = 32 << 20, MOST_ENTRIES = 1 << 24 };

typedef struct {
    LgPage page;
    uint64_t first_row;
} Found;

struct LgPages {
    LgPagesSource source;
    GMutex lock;

    GBytes *window;  /* Bytes of the chunk that have arrived. */
    LgCursor unread; /* The end of `window`, from the next header on. */
    LgRanges *ahead; /* The next `n_ahead` bytes of a remote file. */
    uint64_t n_ahead, offset, n_unfetched, step;

    GArray *found; /* Found: the data pages from `n_released` on. */
    size_t n_released;
    size_t marked_page;
    LgPagePlace mark;          /* None if nothing is `left`. */
    uint64_t n_values, n_rows; /* In all that were found. */

    LgColumn dictionary;
    GBytes *dictionary_bytes;
    LgArena dictionary_arena; /* Kept only for text that the page does not hold as it is. */
};

static LgPages *pages_new(LgPagesSource source) {
    LgPages *pages = g_new0(LgPages, 1);
    pages->source = source;
    pages->found = g_array_new(FALSE, FALSE, sizeof(Found));
    g_array_set_clear_func(pages->found, (GDestroyNotify)lg_page_clear);
    g_mutex_init(&pages->lock);
    return pages;
}

LgPages *lg_pages_in_memory(LgPagesSource source, const char *bytes, size_t length) {
    LgPages *pages = pages_new(source);
    pages->window = g_bytes_new_static(bytes, length);
    pages->unread = lg_cursor(bytes, length);
    return pages;
}

static void fetch_ahead(LgPages *pages) {
    const LgPagesSource *source = &pages->source;
    g_clear_pointer(&pages->ahead, lg_ranges_free);
    pages->n_ahead = MIN(pages->step, pages->n_unfetched);
    if (pages->n_ahead && lg_ranges_window(source->input, source->pool))
        pages->ahead =
            lg_ranges_start(source->input, &(LgRange){pages->offset, pages->n_ahead}, 1, source->pool, source->cancel);
}

/* A local file is read straight into place, and as far as is `missing` at once. */
static gboolean append_step(LgPages *pages, uint64_t missing, LgBuffer *out, GError **error) {
    const LgInput *input = pages->source.input;
    size_t length = pages->ahead ? pages->n_ahead : CLAMP(missing, pages->n_ahead, pages->n_unfetched);
    void *to = lg_buffer_reserve(out, length);
    if (pages->ahead ? !lg_ranges_wait(pages->ahead, error)
                     : !lg_input_read(input, pages->offset, length, to, pages->source.cancel, error))
        return FALSE;
    if (pages->ahead)
        memcpy(to, lg_ranges_data(pages->ahead, 0), length);
    out->length += length;
    pages->offset += length;
    pages->n_unfetched -= length;
    return TRUE;
}

LgPages *lg_pages_in_file(LgPagesSource source, uint64_t offset, uint64_t length, uint64_t step) {
    LgPages *pages = pages_new(source);
    pages->offset = offset;
    pages->n_unfetched = length;
    pages->step = step;
    fetch_ahead(pages);
    return pages;
}

void lg_pages_free(LgPages *pages) {
    g_array_unref(pages->found);
    g_clear_pointer(&pages->ahead, lg_ranges_free);
    g_clear_pointer(&pages->window, g_bytes_unref);
    g_clear_pointer(&pages->dictionary_bytes, g_bytes_unref);
    lg_arena_clear(&pages->dictionary_arena);
    g_free(pages->dictionary.values);
    g_free(pages->dictionary.valid);
    g_mutex_clear(&pages->lock);
    g_free(pages);
}

/* Fetches until `wanted` bytes are unread, or all have arrived. */
static gboolean move_window(LgPages *pages, uint64_t wanted, GError **error) {
    LgBuffer joined = {.pool = pages->source.pool};
    lg_buffer_reserve(&joined,
                      CLAMP(wanted, pages->unread.left + pages->n_ahead, pages->unread.left + pages->n_unfetched));
    lg_buffer_append(&joined, pages->unread.at, pages->unread.left);
    gboolean arrived = TRUE;
    while (arrived && pages->n_unfetched && joined.length < wanted) {
        arrived = append_step(pages, wanted - joined.length, &joined, error);
        fetch_ahead(pages);
    }
    g_clear_pointer(&pages->window, g_bytes_unref);
    pages->unread = lg_cursor(joined.data, joined.length);
    pages->window = lg_buffer_steal(&joined);
    return arrived;
}

/* The next page, and the bytes that follow it. */
static gboolean peek_page(LgPages *pages, LgPage *page, LgCursor *rest, GError **error) {
    for (;;) {
        *rest = pages->unread;
        *page = lg_page_read_header(rest);
        if (!rest->failed && page->stored_length <= rest->left)
            break;
        if (!pages->n_unfetched || (rest->failed && pages->unread.left > MOST_HEADER_BYTES) ||
            (!rest->failed && page->stored_length > MIN(rest->left + pages->n_unfetched, 2 * LG_MAX_BLOCK_BYTES)))
            return lg_parquet_damaged(error, "a page's header cannot be read");
        size_t missing = rest->failed ? pages->unread.left + 1 : page->stored_length - rest->left;
        if (!move_window(pages, pages->unread.left + missing, error))
            return FALSE;
    }
    size_t at = g_bytes_get_size(pages->window) - rest->left;
    page->stored = g_bytes_new_from_bytes(pages->window, at, page->stored_length);
    lg_cursor_take(rest, page->stored_length);
    return TRUE;
}

static gboolean read_dictionary(LgPages *pages, LgPage *page, GError **error) {
    const LgStoredLeaf *leaf = pages->source.leaf;
    if (pages->dictionary.values || pages->n_values)
        return lg_parquet_damaged(error, "a dictionary is not the first page of its column");
    if (!lg_page_expand(page, pages->source.chunk->codec, pages->source.pool, error))
        return FALSE;
    size_t count = page->n_values, width = lg_type_width(leaf->type);
    LgCursor in = lg_cursor_of_bytes(page->expanded);
    if (count > MAX(in.left, 2))
        return lg_parquet_damaged(error, "a dictionary is too short for its entries");
    if (count > MOST_ENTRIES)
        return lg_fail(error, LG_ERROR_DATA, "a dictionary has more than the limit of %d entries", MOST_ENTRIES);

    g_autofree char *entries = g_malloc((count + 1) * width + LG_PADDING);
    LgValues values = {leaf};
    lg_arena_init(&pages->dictionary_arena, pages->source.pool);
    gboolean read = lg_values_open(&values, LG_PARQUET_PLAIN, in, error) &&
                    lg_values_read(&values, count, entries, &pages->dictionary_arena, error);
    if (!read || leaf->type.id != LG_TEXT || leaf->stored_as == LG_STORED_BYTES)
        lg_arena_clear(&pages->dictionary_arena);
    if (!read)
        return FALSE;
    memset(entries + count * width, 0, width);
    if (lg_type_storage(leaf->type) == LG_STORAGE_VIEW)
        memcpy(entries + count * width, &lg_view_empty, width);
    size_t size = lg_bits_words(count + 1) * sizeof(uint64_t);
    pages->dictionary = (LgColumn){leaf->type,
                                   LG_DICTIONARY,
                                   g_steal_pointer(&entries),
                                   memset(g_malloc(size), 0xff, size),
                                   .dictionary_id = lg_dictionary_id_new(),
                                   .n_entries = count + 1};
    lg_bits_unset(pages->dictionary.valid, count);
    if (leaf->stored_as == LG_STORED_BYTES)
        pages->dictionary_bytes = g_steal_pointer(&page->expanded);
    return TRUE;
}

static gboolean count_rows(const LgPagesSource *source, LgPage *page, GError **error) {
    if (!source->leaf->max_repetition)
        page->n_rows = page->n_values;
    if (!source->leaf->max_repetition || !source->slice_rows)
        return TRUE;
    if (page->kind == LG_PAGE_V1 && !lg_page_expand(page, source->chunk->codec, source->pool, error))
        return FALSE;
    LgRuns runs = lg_page_parts(page, source->leaf).repetitions;
    uint32_t levels[LG_BATCH_ROWS];
    for (uint64_t left = page->n_values, n = 0; left; left -= n) {
        lg_runs_read(&runs, levels, n = MIN(left, G_N_ELEMENTS(levels)));
        if (runs.in.failed)
            return lg_parquet_damaged(error, "a page's levels cannot be read");
        for (size_t i = 0; i < n; i++)
            page->n_rows += !levels[i];
    }
    return TRUE;
}

/* A failure moves nothing on, so every slice meets the same one. */
static gboolean pass_page(LgPages *pages, GError **error) {
    LgPage page = {0};
    LgCursor rest;
    gboolean passed = peek_page(pages, &page, &rest, error);
    if (passed && page.kind == LG_PAGE_DICTIONARY) {
        passed = read_dictionary(pages, &page, error);
    } else if (passed && (page.kind == LG_PAGE_V1 || page.kind == LG_PAGE_V2) && page.n_values &&
               (passed = count_rows(&pages->source, &page, error))) {
        g_array_append_vals(pages->found, &(Found){page, pages->n_rows}, 1);
        pages->n_values += page.n_values;
        pages->n_rows += page.n_rows;
        page = (LgPage){0};
    }
    lg_page_clear(&page);
    if (passed)
        pages->unread = rest;
    if (passed && pages->n_values >= pages->source.chunk->n_values) {
        g_clear_pointer(&pages->window, g_bytes_unref); /* So that its memory can serve the next column. */
        return TRUE;
    }
    if (passed && page.kind == LG_PAGE_DICTIONARY && pages->step && rest.left < page.stored_length)
        return move_window(pages, 0, error); /* Lets go of the dictionary's stored bytes. */
    return passed;
}

/* Call with the lock. NULL past the last page. */
static gboolean reach(LgPages *pages, size_t index, Found **found, GError **error) {
    index -= pages->n_released;
    while (index >= pages->found->len && pages->n_values < pages->source.chunk->n_values)
        if (!pass_page(pages, error))
            return FALSE;
    *found = index < pages->found->len ? &g_array_index(pages->found, Found, index) : NULL;
    return TRUE;
}

gboolean lg_pages_find(LgPages *pages, uint64_t row, size_t *index, uint64_t *n_before, GError **error) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pages->lock);
    Found *found = NULL;
    for (*index = pages->n_released; reach(pages, *index, &found, error); ++*index) {
        if (!found)
            return lg_parquet_damaged(error, "a column has fewer rows than its row group");
        *n_before = row - found->first_row;
        if (!row || *n_before < found->page.n_rows)
            return TRUE;
    }
    return FALSE;
}

gboolean lg_pages_get(LgPages *pages, size_t index, LgPage *page, GError **error) {
    const LgPagesSource *source = &pages->source;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pages->lock);
    Found *found = NULL;
    *page = (LgPage){0};
    if (!reach(pages, index, &found, error))
        return FALSE;
    if (!found)
        return TRUE;
    bool is_shared =
        source->slice_rows && found->first_row % source->slice_rows + found->page.n_rows > source->slice_rows;
    if (is_shared && !lg_page_expand(&found->page, source->chunk->codec, source->pool, error))
        return FALSE;
    *page = found->page;
    if (page->stored)
        g_bytes_ref(page->stored);
    if (page->expanded)
        g_bytes_ref(page->expanded);
    g_clear_pointer(&locker, g_mutex_locker_free);
    return lg_page_expand(page, source->chunk->codec, source->pool, error);
}

void lg_pages_mark(LgPages *pages, size_t index, const LgPagePlace *place) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pages->lock);
    if (index < pages->n_released || !g_array_index(pages->found, Found, index - pages->n_released).page.expanded)
        return; /* The place would point into a copy that is the caller's alone. */
    if (index > pages->marked_page ||
        (index == pages->marked_page && (!pages->mark.left || place->left < pages->mark.left))) {
        pages->marked_page = index;
        pages->mark = *place;
    }
}

void lg_pages_resume(LgPages *pages, size_t index, uint64_t least_left, LgPagePlace *place) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pages->lock);
    if (pages->marked_page == index && pages->mark.left && pages->mark.left >= least_left)
        *place = pages->mark;
}

const LgColumn *lg_pages_dictionary(const LgPages *pages) {
    return &pages->dictionary;
}

void lg_pages_release(LgPages *pages, uint64_t row) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pages->lock);
    const Found *found = (const Found *)pages->found->data;
    guint count = 0;
    while (count < pages->found->len && found[count].first_row + found[count].page.n_rows <= row)
        count++;
    g_array_remove_range(pages->found, 0, count);
    pages->n_released += count;
}
