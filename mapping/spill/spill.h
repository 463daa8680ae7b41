/* Records gathered in numbered bins, each in the order that they came. They are held in memory while the run's share
 * lasts (share.h), and past it in a file. Each worker deals its slice's records into a LgDealt, which is then added.
 * With one bin this is a queue; with lg_spill_partition(), a hash partitioner. */
#pragma once
#include "mapping/column/packed.h"
#include "mapping/endpoints/session.h"

#define LG_PARTITION_BITS 8
#define LG_PARTITIONS (1 << LG_PARTITION_BITS)
#define LG_PARTITION_LEVELS 4

/* The bin of a key's hash. A partition that is still too large can be split again at the next `level`, from 0. */
static inline uint32_t lg_spill_partition(uint64_t hash, unsigned level) {
    return hash >> (64 - LG_PARTITION_BITS * (level + 1)) & (LG_PARTITIONS - 1);
}

/* One worker's records. Begin with lg_dealer(). Threads: one at a time. */
typedef struct {
    LgBuffer records, bins;
} LgDealer;

static inline LgDealer lg_dealer(LgPool *pool) {
    return (LgDealer){{pool}, {pool}};
}

static inline void lg_dealer_add(LgDealer *dealer, uint32_t bin, LgView key, LgView row) {
    lg_record_append(&dealer->records, key, row);
    lg_buffer_append(&dealer->bins, &bin, sizeof bin);
}

void lg_dealer_clear(LgDealer *dealer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LgDealer, lg_dealer_clear)

typedef struct {
    uint32_t bin;
    size_t length;
} LgPile;

typedef struct {
    GBytes *records;
    GArray *piles; /* LgPile: those that have records, as they lie in `records`. */
} LgDealt;

/* Gathers the records by bin, and leaves the dealer empty. */
LgDealt *lg_dealer_finish(LgDealer *dealer);

void lg_dealt_free(LgDealt *dealt);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgDealt, lg_dealt_free)

typedef struct LgSpill LgSpill;

LgSpill *lg_spill_new(LgSession *session);

/* Borrows `dealt`. Threads: any, but none may be reading. */
gboolean lg_spill_add(LgSpill *spill, const LgDealt *dealt, GError **error);

/* Moves what is held in memory to the file, to leave the share to others. Threads: as for adding. */
gboolean lg_spill_flush(LgSpill *spill, GError **error);

/* A bin's bytes, and the number of extents that they lie in. Both are 0 for a bin that was never used. An extent has
 * whole records, and is about a MiB at most unless one record is more. Threads, from here on: any. */
uint64_t lg_spill_size(const LgSpill *spill, uint32_t bin);
size_t lg_spill_n_extents(const LgSpill *spill, uint32_t bin);

/* Appends an extent's records to `out`. */
gboolean lg_spill_read(const LgSpill *spill, uint32_t bin, size_t extent, LgBuffer *out, GError **error);

void lg_spill_free(LgSpill *spill);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgSpill, lg_spill_free)
