/* Groups that wait in memory, as their tables left them: in the order of their first rows. Partial groups of one key
 * are merged into the earliest, where it lies, so putting them all in order takes no sort and no copy.
 * Threads: any may count and add at once; the rest is for one at a time, once they have done. */
#pragma once
#include "mapping/group/private.h"

/* The groups that one batch added to a table. */
typedef struct {
    uint64_t stamp; /* Of the batch's first row. */
    uint32_t first, count;
    size_t bytes;
} LgNewGroups;

LgHeldGroups *lg_held_groups_new(LgGrouping *grouping);

/* Whether there is still room in the share, now that tables take `change` bytes more. Once FALSE, always so. */
bool lg_held_groups_count(LgHeldGroups *held, gssize change);

/* Takes the groups of `table`, which `batches` (LgNewGroups) added. A table that `is_last` hands over its memory, and
 * can then only be cleared; any other has its groups copied, squeezed. */
void lg_held_groups_add(LgHeldGroups *held, LgGroupTable *table, const GArray *batches, bool is_last);

/* Moves all that is held to the grouping's spill, and gives back the room. Threads: also while others add. */
gboolean lg_held_groups_spill(LgHeldGroups *held, GError **error);

/* Makes the groups whole and ready to be read, unless room runs out on the way. They can then still be spilled. */
gboolean lg_held_groups_merge(LgHeldGroups *held, GError **error);

/* Gives back what the grouping claimed for tables and the merged groups do not take. */
void lg_held_groups_settle(LgHeldGroups *held);

/* As those of sorter.h. A record that has no `row_length` has its states open. */
LgSlice *lg_held_groups_next_slice(LgHeldGroups *held);
size_t lg_held_slice_next(LgSlice *slice, const LgRecord **records);
void lg_held_slice_free(LgSlice *slice);

void lg_held_groups_free(LgHeldGroups *held);
