/* The batches of one slice that wait for their turn at an ordered step. Each is a copy, and its own trail.
 * Threads: one. */
#pragma once
#include "mapping/column/packed.h"
#include "mapping/exec/trail.h"
#include "mapping/plan/plan.h"

typedef struct {
    const LgLink *link;
    LgRowLayout *layout;
    LgArena arena;
    GArray *batches; /* Private. */
    size_t n_bytes;
} LgStepQueue;

void lg_step_queue_init(LgStepQueue *queue, const LgLink *link, LgPool *pool);
void lg_step_queue_clear(LgStepQueue *queue);

/* Adds a batch that came of `trail`, and that lg_batch_read() has passed. */
void lg_step_queue_add(LgStepQueue *queue, LgContext *context, LgBatch *batch, LgTrail *trail);

/* Batch `index`, valid until the queue is emptied. FALSE past the last. */
bool lg_step_queue_get(const LgStepQueue *queue, size_t index, LgContext *context, LgTrail *out);

void lg_step_queue_empty(LgStepQueue *queue);
