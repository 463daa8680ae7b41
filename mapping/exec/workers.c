#include "mapping/exec/workers.h"

#include "common/units.h"
#include "mapping/exec/flow.h"

/* How far reading may run ahead of writing. */
enum { SLICES_AHEAD_PER_WORKER = 2 };

/* A slice that has more remarks than this waits for its turn, and then hands them in as it goes. */
#define MOST_REMARK_BYTES LG_MIB

typedef struct {
    uint64_t number;
    gboolean ready;
    size_t input;
    LgYield yield;
    LgPart **parts; /* By end. NULL where no rows came out. */
} Outcome;

typedef struct {
    const LgPass *pass;

    GMutex reading; /* Held around next_slice, and taken before `lock`. */
    GMutex lock;    /* Guards the rest. */
    GCond moved;
    uint64_t n_taken, n_written;
    Outcome *outcomes; /* A ring, by slice number. */
    size_t window;
    uint64_t *turns;    /* By ordered step: the slice that may have it. */
    uint64_t first_bad; /* The earliest slice known to end the pass. */
    gboolean writing, ended;
    GError *error; /* Belongs to whoever has the turn. */
} Crew;

typedef struct {
    LgWorker base;
    Crew *crew;
    Outcome *outcome;
} Worker;

/* Gives FALSE if there is no more to do. Else `outcome` is the slice's place in the order, and holds any error. */
static gboolean take_slice(Crew *crew, LgSlice **slice, Outcome **outcome) {
    g_autoptr(GMutexLocker) turn = g_mutex_locker_new(&crew->reading);
    g_mutex_lock(&crew->lock);
    while (!crew->ended && crew->n_taken - crew->n_written >= crew->window)
        g_cond_wait(&crew->moved, &crew->lock);
    gboolean ended = crew->ended;
    g_mutex_unlock(&crew->lock);
    if (ended || lg_pass_has_enough(crew->pass))
        return FALSE;

    LgReader *reader = crew->pass->reader;
    GError *error = NULL;
    *slice = NULL;
    if (reader->ops->next_slice(reader, slice, &error) && !*slice)
        return FALSE;

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&crew->lock);
    *outcome = &crew->outcomes[crew->n_taken % crew->window];
    **outcome = (Outcome){crew->n_taken++, .yield = {.remarks = lg_remarks_new(), .error = error},
                          .parts = g_new0(LgPart *, crew->pass->ends->len)};
    crew->ended |= error != NULL;
    return TRUE;
}

/* Returns once every earlier slice has been written. Until this one is handed in, nobody else writes. */
static void wait_for_turn(Crew *crew, const Outcome *outcome) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&crew->lock);
    while (crew->n_written != outcome->number)
        g_cond_wait(&crew->moved, &crew->lock);
}

/* Call with the turn. */
static gboolean write_remarks(Crew *crew, LgYield *yield) {
    if (!crew->error)
        lg_rejects_take(crew->pass->rejects, yield->remarks, &crew->error);
    g_array_set_size(yield->remarks, 0);
    yield->remark_bytes = 0;
    return !crew->error;
}

/* Call with the turn. Frees the part. */
static void write_part(Crew *crew, size_t index, LgPart *part) {
    const LgEnd *end = &g_array_index(crew->pass->ends, LgEnd, index);
    gint64 start = g_get_monotonic_time();
    if (part && !crew->error)
        end->writer->ops->write_part(end->writer, part, end->link ? NULL : end->node->sink, &crew->error);
    g_clear_pointer(&part, end->writer->ops->free_part);
    end->node->microseconds += end->link ? g_get_monotonic_time() - start : 0;
}

static bool write_early(LgWorker *self, size_t end, LgPart *part) {
    const Worker *worker = (Worker *)self;
    wait_for_turn(worker->crew, worker->outcome);
    write_part(worker->crew, end, part);
    return !worker->crew->error;
}

static bool enter_step(LgWorker *self, size_t step) {
    Crew *crew = ((Worker *)self)->crew;
    uint64_t number = ((Worker *)self)->outcome->number;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&crew->lock);
    while (crew->turns[step] != number && crew->first_bad > number)
        g_cond_wait(&crew->moved, &crew->lock);
    return crew->turns[step] == number;
}

static void leave_step(LgWorker *self, size_t step) {
    Crew *crew = ((Worker *)self)->crew;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&crew->lock);
    crew->turns[step]++;
    g_cond_broadcast(&crew->moved);
}

/* FALSE if the pass is bound to fail, which leaves the flow unfit for another slice. */
static gboolean carry(Crew *crew, LgFlow *flow, LgSlice *slice, Outcome *outcome) {
    LgYield *yield = &outcome->yield;

    while (!lg_pass_has_enough(crew->pass) && lg_flow_next_batch(flow, slice, yield)) {
        if (yield->n_rejected > crew->pass->plan->spec->max_errors)
            return FALSE;
        if (yield->remark_bytes > MOST_REMARK_BYTES) {
            wait_for_turn(crew, outcome);
            if (!write_remarks(crew, yield))
                return FALSE;
        }
    }
    if (lg_pass_reads_source(crew->pass)) {
        outcome->input = crew->pass->head->first_input + slice->input;
        yield->tally.bytes_read = slice->n_bytes;
        yield->tally.rows_skipped = slice->n_skipped;
    }
    for (guint i = 0; !yield->error && i < crew->pass->ends->len; i++)
        outcome->parts[i] = lg_flow_finish_part(flow, i);
    return !yield->error;
}

static void write_outcome(Crew *crew, Outcome *outcome) {
    if (write_remarks(crew, &outcome->yield))
        crew->error = g_steal_pointer(&outcome->yield.error);
    for (guint i = 0; i < crew->pass->ends->len; i++)
        write_part(crew, i, outcome->parts[i]);
    if (!crew->error && crew->pass->done)
        crew->pass->done(outcome->input, outcome->yield.tally, crew->pass->data);
    g_free((void *)outcome->parts);
    g_array_unref(outcome->yield.remarks);
    g_clear_error(&outcome->yield.error);
}

/* Whoever finds the next slice in order ready, and nobody writing, writes. The others go back to work. */
static void hand_in(Crew *crew, Outcome *finished, gboolean sound) {
    g_mutex_lock(&crew->lock);
    finished->ready = TRUE;
    if (!sound) {
        crew->ended = TRUE;
        crew->first_bad = MIN(crew->first_bad, finished->number);
        g_cond_broadcast(&crew->moved);
    }
    Outcome *next = NULL;
    while (!crew->writing && (next = &crew->outcomes[crew->n_written % crew->window])->ready) {
        crew->writing = TRUE;
        g_mutex_unlock(&crew->lock);
        write_outcome(crew, next);
        g_mutex_lock(&crew->lock);
        next->ready = crew->writing = FALSE;
        crew->n_written++;
        crew->ended |= crew->error != NULL;
        g_cond_broadcast(&crew->moved);
    }
    g_mutex_unlock(&crew->lock);
}

static gpointer work(gpointer data) {
    Crew *crew = data;
    Worker worker = {{enter_step, leave_step, write_early}, crew};
    g_autoptr(LgFlow) flow = lg_flow_new(crew->pass, &worker.base);
    LgSlice *slice = NULL;
    while (take_slice(crew, &slice, &worker.outcome)) {
        gboolean sound = slice && carry(crew, flow, slice, worker.outcome);
        if (slice)
            crew->pass->reader->ops->free_slice(slice);
        hand_in(crew, worker.outcome, sound);
    }
    return NULL;
}

gboolean lg_workers_run(const LgPass *pass, GError **error) {
    unsigned n_workers = pass->n_wanted               ? 1
                         : lg_pass_reads_source(pass) ? pass->head->source->request.n_threads
                                                      : pass->plan->n_threads;
    Crew crew = {pass, .window = (size_t)n_workers * SLICES_AHEAD_PER_WORKER, .first_bad = G_MAXUINT64};
    g_autofree uint64_t *turns = crew.turns = g_new0(uint64_t, pass->ordered->len);
    g_autofree Outcome *outcomes = crew.outcomes = g_new0(Outcome, crew.window);
    g_mutex_init(&crew.reading);
    g_mutex_init(&crew.lock);
    g_cond_init(&crew.moved);

    g_autofree GThread **threads = g_new(GThread *, n_workers);
    for (unsigned i = 1; i < n_workers; i++)
        threads[i] = g_thread_new("worker", work, &crew);
    work(&crew);
    for (unsigned i = 1; i < n_workers; i++)
        g_thread_join(threads[i]);

    g_mutex_clear(&crew.reading);
    g_mutex_clear(&crew.lock);
    g_cond_clear(&crew.moved);
    if (crew.error)
        g_propagate_error(error, crew.error);
    return !crew.error;
}
