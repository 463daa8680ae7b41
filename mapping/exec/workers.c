#include "mapping/exec/workers.h"

/* How far reading may run ahead of writing. */
enum { SLICES_AHEAD_PER_WORKER = 2 };

typedef struct {
    gboolean ready;
    size_t input;
    LgTally tally;
    LgPart *part; /* NULL if no rows came out. */
    GError *error;
} Outcome;

typedef struct {
    const LgPlan *plan;
    LgWriter *writer;
    LgSink *sink;
    LgSliceDone done;
    void *data;

    GMutex reading; /* Held around next_slice, and taken before `lock`. */
    GMutex lock;    /* Guards the rest. */
    GCond moved;
    uint64_t n_taken, n_written;
    Outcome *outcomes; /* A ring, by slice number. */
    size_t window;
    gboolean writing, ended;
    GError *error;
} Pass;

/* Gives FALSE if there is no more to do. Else `outcome` is the slice's place in the order, and holds any error. */
static gboolean take_slice(Pass *pass, LgSlice **slice, Outcome **outcome) {
    g_autoptr(GMutexLocker) turn = g_mutex_locker_new(&pass->reading);
    g_mutex_lock(&pass->lock);
    while (!pass->ended && pass->n_taken - pass->n_written >= pass->window)
        g_cond_wait(&pass->moved, &pass->lock);
    gboolean ended = pass->ended;
    g_mutex_unlock(&pass->lock);
    if (ended)
        return FALSE;

    LgReader *reader = pass->plan->source->reader;
    GError *error = NULL;
    *slice = NULL;
    if (reader->ops->next_slice(reader, slice, &error) && !*slice)
        return FALSE;

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pass->lock);
    *outcome = &pass->outcomes[pass->n_taken++ % pass->window];
    **outcome = (Outcome){.error = error};
    pass->ended |= error != NULL;
    return TRUE;
}

static void carry(const Pass *pass, LgSlice *slice, LgContext *context, LgEncoder *encoder, Outcome *outcome) {
    const LgWriterOps *ops = pass->writer->ops;
    outcome->input = slice->input;
    outcome->tally.bytes_read = slice->n_bytes;

    LgBatch batch;
    while (lg_check_cancel(pass->plan->session->cancel, &context->stop) &&
           lg_plan_next_batch(pass->plan, slice, context, &batch, &outcome->tally.rows_read) &&
           !context->rejects->len) {
        if (batch.n_rows)
            ops->encode(encoder, context, &batch);
        outcome->tally.rows_written += batch.n_rows;
        if (context->stop)
            break;
    }

    if (context->stop)
        outcome->error = g_steal_pointer(&context->stop);
    else if (context->rejects->len)
        lg_source_fail_at(pass->plan->source, lg_first_reject(context), &outcome->error);
    else if (outcome->tally.rows_written)
        outcome->part = ops->finish_part(encoder);
}

static void write_outcome(Pass *pass, Outcome *outcome) {
    if (!pass->error)
        pass->error = g_steal_pointer(&outcome->error);
    if (!pass->error &&
        (!outcome->part || pass->writer->ops->write_part(pass->writer, outcome->part, pass->sink, &pass->error)))
        pass->done(outcome->input, outcome->tally, pass->data);
    g_clear_pointer(&outcome->part, pass->writer->ops->free_part);
    g_clear_error(&outcome->error);
}

/* Whoever finds the next slice in order ready, and nobody writing, writes. The others go back to work. */
static void hand_in(Pass *pass, Outcome *finished) {
    g_mutex_lock(&pass->lock);
    finished->ready = TRUE;
    pass->ended |= finished->error != NULL;
    Outcome *next = NULL;
    while (!pass->writing && (next = &pass->outcomes[pass->n_written % pass->window])->ready) {
        pass->writing = TRUE;
        g_mutex_unlock(&pass->lock);
        write_outcome(pass, next);
        g_mutex_lock(&pass->lock);
        next->ready = pass->writing = FALSE;
        pass->n_written++;
        pass->ended |= pass->error != NULL;
        g_cond_broadcast(&pass->moved);
    }
    g_mutex_unlock(&pass->lock);
}

static gpointer work(gpointer data) {
    Pass *pass = data;
    LgContext context;
    lg_context_init(&context, pass->plan->session->pool);
    LgEncoder *encoder = pass->writer->ops->new_encoder(pass->writer);

    LgSlice *slice = NULL;
    Outcome *outcome = NULL;
    while (take_slice(pass, &slice, &outcome)) {
        if (slice) {
            carry(pass, slice, &context, encoder, outcome);
            pass->plan->source->reader->ops->free_slice(slice);
        }
        hand_in(pass, outcome);
    }

    pass->writer->ops->free_encoder(encoder);
    lg_context_clear(&context);
    return NULL;
}

gboolean lg_workers_run(const LgPlan *plan, LgWriter *writer, LgSink *sink, LgSliceDone done, void *data,
                        GError **error) {
    unsigned n_workers = plan->source->request.n_threads;
    Pass pass = {plan, writer, sink, done, data, .window = (size_t)n_workers * SLICES_AHEAD_PER_WORKER};
    g_autofree Outcome *outcomes = pass.outcomes = g_new0(Outcome, pass.window);
    g_mutex_init(&pass.reading);
    g_mutex_init(&pass.lock);
    g_cond_init(&pass.moved);

    g_autofree GThread **threads = g_new(GThread *, n_workers);
    for (unsigned i = 1; i < n_workers; i++)
        threads[i] = g_thread_new("worker", work, &pass);
    work(&pass);
    for (unsigned i = 1; i < n_workers; i++)
        g_thread_join(threads[i]);

    g_mutex_clear(&pass.reading);
    g_mutex_clear(&pass.lock);
    g_cond_clear(&pass.moved);
    if (pass.error)
        g_propagate_error(error, pass.error);
    return !pass.error;
}
