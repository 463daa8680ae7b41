/* The slices of one stripe. A stream can only be read front to back, so slices take turns at each field: one decodes
 * all its rows of a field ahead of their batches, and leaves the field to the next. That needs no row index, and so
 * trusts none. A slice keeps the fields that it has no room to decode ahead, and the next waits for them. */
#pragma once
#include "mapping/formats/orc/read_stripe.h"

typedef struct LgOrcSlices LgOrcSlices;

/* Starts the stripe at `index`, which has `first_row` rows before it. */
LgOrcSlices *lg_orc_slices_new(const LgOrcFile *file, size_t index, uint64_t first_row, size_t slice_bytes);
void lg_orc_slices_unref(LgOrcSlices *slices);

/* For the caller to fetch, before it asks for a slice. */
LgOrcStripe *lg_orc_slices_stripe(LgOrcSlices *slices);

/* NULL after the last. A slice keeps its stripe alive. Threads: one at a time. */
LgSlice *lg_orc_slices_next(LgOrcSlices *slices, size_t n_fields);

/* As in LgReaderOps. Reading a slice may wait until the earlier ones are freed. */
gboolean lg_orc_next_batch(const LgReader *self, LgSlice *base, LgContext *context, LgBatch *batch);
void lg_orc_free_slice(LgSlice *base);
