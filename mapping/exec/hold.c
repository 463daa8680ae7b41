#include "mapping/exec/hold.h"

#include "common/units.h"
#include "mapping/spill/spill.h"

#define SLICE_BYTES (8 * LG_MIB)

struct LgHold {
    LgWriter writer;
    LgReader reader;
    LgPool *pool;
    LgRowLayout *layout;
    LgSpill *spill; /* Of one bin. */
    size_t next_extent;
};

typedef struct {
    const LgHold *hold;
    LgDealer dealer;
} Encoder;

typedef struct {
    LgSlice base;
    LgBuffer records;
    size_t n_read; /* Bytes. */
} Slice;

static LgHold *hold_of(const LgReader *reader) {
    return (LgHold *)((char *)reader - offsetof(LgHold, reader));
}

static LgEncoder *new_encoder(const LgWriter *writer) {
    const LgHold *hold = (const LgHold *)writer;
    return g_memdup2(&(Encoder){hold, lg_dealer(hold->pool)}, sizeof(Encoder));
}

static void encode(LgEncoder *self, LgContext *context, LgBatch *batch) {
    Encoder *encoder = (Encoder *)self;
    if (!lg_batch_read(encoder->hold->layout, context, batch))
        return;
    const LgView *rows = lg_batch_pack(encoder->hold->layout, context, batch);
    for (size_t row = 0; !context->stop && row < batch->n_rows; row++)
        lg_dealer_add(&encoder->dealer, 0, lg_view_empty, rows[row]);
}

static LgPart *finish_part(LgEncoder *encoder) {
    return (LgPart *)lg_dealer_finish(&((Encoder *)encoder)->dealer);
}

static gboolean write_part(LgWriter *writer, LgPart *part, LgSink *sink, GError **error) {
    return lg_spill_add(((LgHold *)writer)->spill, (LgDealt *)part, error);
}

static void free_part(LgPart *part) {
    lg_dealt_free((LgDealt *)part);
}

static void free_encoder(LgEncoder *encoder) {
    lg_dealer_clear(&((Encoder *)encoder)->dealer);
    g_free(encoder);
}

static void free_slice(LgSlice *slice) {
    lg_buffer_clear(&((Slice *)slice)->records);
    g_free(slice);
}

static gboolean next_slice(LgReader *reader, LgSlice **out, GError **error) {
    LgHold *hold = hold_of(reader);
    size_t n_extents = lg_spill_n_extents(hold->spill, 0);
    if (hold->next_extent == n_extents)
        return TRUE;
    Slice *slice = g_memdup2(&(Slice){.records = {hold->pool}}, sizeof *slice);
    size_t enough = MIN(SLICE_BYTES, lg_pool_budget(hold->pool) / 32);
    do {
        if (!lg_spill_read(hold->spill, 0, hold->next_extent++, &slice->records, error)) {
            free_slice(&slice->base);
            return FALSE;
        }
    } while (hold->next_extent < n_extents && slice->records.length + LG_MIB < enough);
    *out = &slice->base;
    return TRUE;
}

static gboolean next_batch(const LgReader *reader, LgSlice *base, LgContext *context, LgBatch *batch) {
    Slice *slice = (Slice *)base;
    const char **rows = lg_arena_new(&context->arena, const char *, LG_BATCH_ROWS);
    size_t n_rows = 0;
    while (n_rows < LG_BATCH_ROWS && slice->n_read < slice->records.length) {
        const LgRecord *record = (const LgRecord *)(slice->records.data + slice->n_read);
        rows[n_rows++] = lg_record_row(record);
        slice->n_read += lg_record_size(record);
    }
    if (n_rows)
        *batch = lg_batch_unpack(hold_of(reader)->layout, context, rows, n_rows);
    return n_rows > 0;
}

LgHold *lg_hold_new(const LgPlanNode *node, LgSession *session) {
    static const LgWriterOps writing = {new_encoder, encode, finish_part, write_part, NULL, free_part, free_encoder};
    static const LgReaderOps reading = {.next_slice = next_slice, .next_batch = next_batch, .free_slice = free_slice};
    LgHold *hold = g_new(LgHold, 1);
    *hold = (LgHold){
        {&writing}, {&reading}, session->pool, lg_row_layout_new(node->schema, node->needs), lg_spill_new(session)};
    return hold;
}

LgWriter *lg_hold_writer(LgHold *hold) {
    return &hold->writer;
}

LgReader *lg_hold_reader(LgHold *hold) {
    return &hold->reader;
}

void lg_hold_free(LgHold *hold) {
    lg_spill_free(hold->spill);
    g_free(hold->layout);
    g_free(hold);
}
