#include "mapping/spill/spill.h"

#include "common/units.h"
#include "mapping/spill/file.h"
#include "mapping/spill/share.h"

#define MOST_EXTENT LG_MIB
/* Past this, touching fresh memory costs more than a write to the page cache. */
#define MOST_HELD (128 * LG_MIB)
/* Each flush costs every bin a read later, so a part of the share this small is held even if others have the rest. */
enum { LEAST_PART_OF_SHARE = 8 };

void lg_dealer_clear(LgDealer *dealer) {
    lg_buffer_clear(&dealer->records);
    lg_buffer_clear(&dealer->bins);
}

/* Notes the records of one bin as piles, none much longer than MOST_EXTENT. */
static void add_piles(GArray *piles, uint32_t bin, const char *at, const char *end) {
    while (at < end) {
        const char *cut = (size_t)(end - at) > MOST_EXTENT ? at : end;
        while (cut < end && (size_t)(cut - at) < MOST_EXTENT)
            cut += lg_record_size((const LgRecord *)cut);
        g_array_append_vals(piles, &(LgPile){bin, cut - at}, 1);
        at = cut;
    }
}

LgDealt *lg_dealer_finish(LgDealer *dealer) {
    const uint32_t *bins = (const uint32_t *)dealer->bins.data;
    size_t count = dealer->bins.length / sizeof *bins, n_bins = 0;
    for (size_t i = 0; i < count; i++)
        n_bins = MAX(n_bins, (size_t)bins[i] + 1);
    g_autofree size_t *cursors = g_new0(size_t, n_bins + 1);
    const LgRecord *record = (const LgRecord *)dealer->records.data;
    for (size_t i = 0; i < count; i++, record = lg_record_next(record))
        cursors[bins[i] + 1] += lg_record_size(record);
    for (size_t bin = 1; bin < n_bins; bin++)
        cursors[bin] += cursors[bin - 1];

    char *gathered = lg_pool_take(dealer->records.pool, dealer->records.length);
    record = (const LgRecord *)dealer->records.data;
    for (size_t i = 0; i < count; i++, record = lg_record_next(record)) {
        memcpy(gathered + cursors[bins[i]], record, lg_record_size(record));
        cursors[bins[i]] += lg_record_size(record);
    }
    LgDealt *dealt = g_new(LgDealt, 1);
    *dealt = (LgDealt){lg_pool_bytes(gathered, dealer->records.length), g_array_new(FALSE, FALSE, sizeof(LgPile))};
    for (size_t bin = 0; bin < n_bins; bin++)
        add_piles(dealt->piles, bin, gathered + (bin ? cursors[bin - 1] : 0), gathered + cursors[bin]);
    dealer->records.length = dealer->bins.length = 0;
    return dealt;
}

void lg_dealt_free(LgDealt *dealt) {
    g_bytes_unref(dealt->records);
    g_array_unref(dealt->piles);
    g_free(dealt);
}

typedef struct {
    const char *held; /* NULL once it is in the file. */
    uint64_t offset;
    size_t length;
} Extent;

typedef struct {
    GArray *extents; /* NULL until it has one. */
    guint n_spilled; /* The first so many. */
    uint64_t size;
} Bin;

struct LgSpill {
    LgSession *session;
    GMutex lock;
    GArray *bins;
    GPtrArray *blocks; /* GBytes: what the held extents point into. */
    size_t n_held, n_claimed;
    LgSpillFile *file;
    uint64_t file_size;
};

static void bin_clear(gpointer bin) {
    g_clear_pointer(&((Bin *)bin)->extents, g_array_unref);
}

LgSpill *lg_spill_new(LgSession *session) {
    LgSpill *spill = g_new(LgSpill, 1);
    *spill = (LgSpill){session, .bins = g_array_new(FALSE, TRUE, sizeof(Bin)),
                       .blocks = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
                       .file = lg_spill_file_new(session)};
    g_array_set_clear_func(spill->bins, bin_clear);
    g_mutex_init(&spill->lock);
    return spill;
}

static gboolean write_out(LgSpill *spill, LgBuffer *pending, GError **error) {
    uint64_t offset;
    size_t length = pending->length;
    pending->length = 0;
    return !length || lg_spill_file_write(spill->file, pending->data, length, &offset, error);
}

/* Small extents are joined, so that neither their number nor the reads that follow grow with the slices. */
static gboolean flush_bin(LgSpill *spill, Bin *bin, LgBuffer *pending, GError **error) {
    Extent *extents = (Extent *)bin->extents->data, *open = NULL;
    for (guint i = bin->n_spilled; i < bin->extents->len; i++) {
        Extent held = extents[i];
        if (!open || open->length + held.length > MOST_EXTENT) {
            open = &extents[bin->n_spilled++];
            *open = (Extent){.offset = spill->file_size};
        }
        open->length += held.length;
        spill->file_size += held.length;
        lg_buffer_append(pending, held.held, held.length);
        if (pending->length >= MOST_EXTENT / 2 && !write_out(spill, pending, error))
            return FALSE;
    }
    g_array_set_size(bin->extents, bin->n_spilled);
    return TRUE;
}

static gboolean flush(LgSpill *spill, GError **error) {
    g_auto(LgBuffer) pending = {spill->session->pool};
    for (guint i = 0; i < spill->bins->len; i++) {
        Bin *bin = &g_array_index(spill->bins, Bin, i);
        if (bin->extents && !flush_bin(spill, bin, &pending, error))
            return FALSE;
    }
    g_ptr_array_set_size(spill->blocks, 0);
    lg_share_release(spill->session, spill->n_claimed);
    spill->n_held = spill->n_claimed = 0;
    return write_out(spill, &pending, error);
}

gboolean lg_spill_flush(LgSpill *spill, GError **error) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&spill->lock);
    return flush(spill, error);
}

static void add_extent(LgSpill *spill, const LgPile *pile, const char *records) {
    if (pile->bin >= spill->bins->len)
        g_array_set_size(spill->bins, pile->bin + 1);
    Bin *bin = &g_array_index(spill->bins, Bin, pile->bin);
    if (!bin->extents)
        bin->extents = g_array_new(FALSE, FALSE, sizeof(Extent));
    g_array_append_vals(bin->extents, &(Extent){records, .length = pile->length}, 1);
    bin->size += pile->length;
}

gboolean lg_spill_add(LgSpill *spill, const LgDealt *dealt, GError **error) {
    if (!dealt->piles->len)
        return TRUE;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&spill->lock);
    const char *at = g_bytes_get_data(dealt->records, NULL);
    size_t size = lg_pool_capacity(at) + dealt->piles->len * sizeof(Extent);
    g_ptr_array_add(spill->blocks, g_bytes_ref(dealt->records));
    for (guint i = 0; i < dealt->piles->len; i++) {
        const LgPile *pile = &g_array_index(dealt->piles, LgPile, i);
        add_extent(spill, pile, at);
        at += pile->length;
    }
    spill->n_held += size;

    size_t share = lg_share_size(spill->session);
    if (spill->n_held > MIN(share / 2, MOST_HELD))
        return flush(spill, error);
    if (!lg_share_claim(spill->session, size))
        return spill->n_held <= share / LEAST_PART_OF_SHARE || flush(spill, error);
    spill->n_claimed += size;
    return TRUE;
}

uint64_t lg_spill_size(const LgSpill *spill, uint32_t bin) {
    return bin < spill->bins->len ? g_array_index(spill->bins, Bin, bin).size : 0;
}

size_t lg_spill_n_extents(const LgSpill *spill, uint32_t bin) {
    return lg_spill_size(spill, bin) ? g_array_index(spill->bins, Bin, bin).extents->len : 0;
}

gboolean lg_spill_read(const LgSpill *spill, uint32_t bin, size_t extent, LgBuffer *out, GError **error) {
    const Extent *found = &g_array_index(g_array_index(spill->bins, Bin, bin).extents, Extent, extent);
    if (!found->held)
        return lg_spill_file_read(spill->file, found->offset, lg_buffer_extend(out, found->length), found->length,
                                  error);
    lg_buffer_append(out, found->held, found->length);
    return TRUE;
}

void lg_spill_free(LgSpill *spill) {
    lg_share_release(spill->session, spill->n_claimed);
    lg_spill_file_free(spill->file);
    g_array_unref(spill->bins);
    g_ptr_array_unref(spill->blocks);
    g_mutex_clear(&spill->lock);
    g_free(spill);
}
