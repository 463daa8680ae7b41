#include "mapping/exec/queue.h"

typedef struct {
    size_t n_rows;
    const char **rows;
    LgView *records;
    uint64_t *positions;
} Waiting;

void lg_step_queue_init(LgStepQueue *queue, const LgLink *link, LgPool *pool) {
    *queue = (LgStepQueue){link, lg_row_layout_new(link->from->schema, link->from->needs),
                           .batches = g_array_new(FALSE, FALSE, sizeof(Waiting))};
    lg_arena_init(&queue->arena, pool);
}

void lg_step_queue_clear(LgStepQueue *queue) {
    lg_arena_clear(&queue->arena);
    g_array_unref(queue->batches);
    g_free(queue->layout);
}

static void *take(LgStepQueue *queue, size_t size) {
    queue->n_bytes += size;
    return lg_arena_take(&queue->arena, size);
}

static const char *copy(LgStepQueue *queue, LgView view) {
    return memcpy(take(queue, view.length), view.data, view.length);
}

void lg_step_queue_add(LgStepQueue *queue, LgContext *context, LgBatch *batch, LgTrail *trail) {
    const LgView *rows = lg_batch_pack(queue->layout, context, batch);
    if (context->stop)
        return;
    size_t n_rows = batch->n_rows;
    Waiting waiting = {n_rows, take(queue, n_rows * sizeof(char *)),
                       trail->records ? take(queue, n_rows * sizeof(LgView)) : NULL,
                       take(queue, n_rows * sizeof(uint64_t))};
    for (size_t row = 0; row < n_rows; row++) {
        waiting.rows[row] = copy(queue, rows[row]);
        waiting.positions[row] = lg_trail_position(trail, batch->origins[row]);
        if (waiting.records && trail->records) {
            LgView record = trail->records[lg_trail_find(trail, batch->origins[row])];
            waiting.records[row] = (LgView){copy(queue, record), record.length};
        }
    }
    /* Unpacked, a cell may take more than it does here. */
    queue->n_bytes += n_rows * batch->n_columns * sizeof(LgView);
    g_array_append_val(queue->batches, waiting);
}

bool lg_step_queue_get(const LgStepQueue *queue, size_t index, LgContext *context, LgTrail *out) {
    if (index == queue->batches->len)
        return false;
    const Waiting *waiting = &g_array_index(queue->batches, Waiting, index);
    *out = (LgTrail){queue->link->from->schema, lg_batch_unpack(queue->layout, context, waiting->rows, waiting->n_rows),
                     waiting->records, waiting->positions};
    return true;
}

void lg_step_queue_empty(LgStepQueue *queue) {
    g_array_set_size(queue->batches, 0);
    lg_arena_reset(&queue->arena);
    queue->n_bytes = 0;
}
