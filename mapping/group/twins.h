/* Finds the partial groups that have one key among those of many tables, and merges them where they lie.
 * Threads: one for each bin. */
#pragma once
#include "mapping/group/private.h"

#define LG_SHEAF_BITS 7
#define LG_SHEAF_BINS (1 << LG_SHEAF_BITS)

typedef struct {
    uint32_t hash, position;
} LgSheafTag;

/* The groups that one table had. */
typedef struct {
    LgRecord **records; /* In the table's order. Squeezed, or open if without `row_length`; NULL once merged away. */
    LgSheafTag *tags;   /* By bin. */
    uint32_t *starts;   /* Of each bin among the tags, and then their end. */
} LgSheaf;

size_t lg_sheaf_bytes(size_t n_groups);

/* Makes a sheaf in `memory`, of so many bytes. Its records are still the table's. */
LgSheaf lg_sheaf_new(const LgGroupTable *table, char *memory);

/* One worker's means. */
typedef struct {
    const LgGrouping *grouping;
    LgGroupTable table; /* Only its memory is used: for groups that had to be opened, and blobs that grew. */
    LgBuffer entries, slots, pairs;
    char *partial; /* Room for one group's states. */
} LgTwins;

void lg_twins_init(LgTwins *twins, const LgGrouping *grouping);
void lg_twins_clear(LgTwins *twins);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LgTwins, lg_twins_clear)

/* Merges each group in a bin of `sheaves` (LgSheaf) into the one of its key whose first row came first. */
void lg_twins_merge(LgTwins *twins, const GArray *sheaves, uint32_t bin);
