#include "mapping/endpoints/delta/merge_pass.h"

#include "common/processors.h"
#include "common/units.h"
#include "mapping/endpoints/delta/scan.h"

#define MOST_SLICE (16 * LG_MIB)
enum { SLICES_IN_BUDGET = 32, SLICES_FOR_A_WORKER = 8 };

typedef struct {
    const LgChanges *changes;
    LgReader *reader;    /* NULL if the pass is over the changes. */
    atomic_int *touches; /* When sifting: an LgTouch for each file. */
    bool compares;
    LgMergeCounts *counts;

    GMutex taking; /* Guards these, and the reader. */
    size_t n_taken, next_change;

    GMutex lock; /* Guards the rest. */
    GCond moved;
    size_t n_written;
    GError *error;
    atomic_bool has_failed;
} Pass;

/* A slice of a file, or a run of changes. */
typedef struct {
    size_t number, first, end;
    LgSlice *slice;
} Task;

static LgDeltaTarget *target_of(const LgChanges *changes) {
    return (LgDeltaTarget *)changes->columns->target;
}

static size_t slice_bytes(const LgSession *session) {
    return CLAMP(lg_pool_budget(session->pool) / SLICES_IN_BUDGET, LG_MIB, MOST_SLICE);
}

static unsigned n_workers(const LgSession *session) {
    return CLAMP(lg_pool_budget(session->pool) / (slice_bytes(session) * SLICES_FOR_A_WORKER), 1, lg_n_processors());
}

/* FALSE at the end. A task may come with an error in the context. */
static bool take_task(Pass *pass, LgContext *context, Task *task) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pass->taking);
    *task = (Task){pass->n_taken, pass->next_change, pass->next_change};
    if (pass->has_failed)
        return false;
    if (pass->reader && !pass->reader->ops->next_slice(pass->reader, &task->slice, &context->stop))
        pass->has_failed = true;
    size_t room = slice_bytes(target_of(pass->changes)->base.session);
    for (size_t size = 0; !pass->reader && task->end < pass->changes->count && size < room; task->end++)
        if (!pass->changes->all[task->end]->is_met)
            size += pass->changes->all[task->end]->row_length;
    pass->next_change = task->end;
    bool has_task = task->slice || context->stop || task->first < task->end;
    pass->n_taken += has_task;
    return has_task;
}

static bool goes_on(const Pass *pass, LgContext *context) {
    lg_arena_reset(&context->arena);
    return !context->stop && !pass->has_failed &&
           lg_check_cancel(target_of(pass->changes)->base.session->cancel, &context->stop);
}

/* A column that this run adds is NULL in every stored row. */
static bool next_stored(const Pass *pass, LgContext *context, LgSlice *slice, LgBatch *batch) {
    const LgTarget *target = &target_of(pass->changes)->base;
    if (!goes_on(pass, context) || !pass->reader->ops->next_batch(pass->reader, slice, context, batch))
        return false;
    if (context->row_errors->len)
        lg_context_stop(context, LG_ERROR_DATA, "cannot read a stored row of %s: %s", target->location.shown,
                        g_array_index(context->row_errors, LgRowError, 0).message);
    while (batch->n_columns < target->schema->count)
        lg_batch_append(context, batch,
                        lg_column_null_constant(context, target->schema->fields[batch->n_columns].type));
    return !context->stop;
}

static void do_task(const Pass *pass, LgMergeWorker *worker, const Task *task) {
    LgContext *context = &worker->context;
    LgBatch batch;
    if (!task->slice) {
        for (size_t i = task->first; i < task->end && goes_on(pass, context); i += LG_BATCH_ROWS)
            lg_merge_insert(worker, pass->changes->all + i, MIN(LG_BATCH_ROWS, task->end - i));
    } else if (pass->touches) {
        atomic_int *touch = &pass->touches[task->slice->input];
        while (!*touch && next_stored(pass, context, task->slice, &batch))
            *touch |= (int)lg_merge_inspect(worker, &batch, pass->compares);
    } else {
        while (next_stored(pass, context, task->slice, &batch))
            lg_merge_rewrite(worker, &batch);
    }
}

/* Waits for the earlier tasks, so that rows keep their order and the files' ranges of keys stay narrow. */
static void hand_in(Pass *pass, LgMergeWorker *worker, const Task *task) {
    LgWriter *files = target_of(pass->changes)->files;
    g_autoptr(GError) error = g_steal_pointer(&worker->context.stop);
    LgPart *part = worker->has_rows && !error ? files->ops->finish_part(worker->encoder) : NULL;
    worker->has_rows = false;

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pass->lock);
    while (pass->n_written != task->number)
        g_cond_wait(&pass->moved, &pass->lock);
    if (part && !pass->has_failed)
        files->ops->write_part(files, part, NULL, &error);
    g_clear_pointer(&part, files->ops->free_part);
    if (error && !pass->error) {
        pass->error = g_steal_pointer(&error);
        pass->has_failed = true;
    }
    pass->n_written++;
    g_cond_broadcast(&pass->moved);
}

static gpointer work(gpointer data) {
    Pass *pass = data;
    const LgDeltaTarget *target = target_of(pass->changes);
    LgMergeWorker worker = {pass->changes, .encoder = target->files->ops->new_encoder(target->files),
                            .counts = pass->counts};
    lg_context_init(&worker.context, target->base.session->pool);
    for (Task task; take_task(pass, &worker.context, &task);) {
        do_task(pass, &worker, &task);
        if (task.slice)
            pass->reader->ops->free_slice(task.slice);
        hand_in(pass, &worker, &task);
    }
    target->files->ops->free_encoder(worker.encoder);
    lg_context_clear(&worker.context);
    return NULL;
}

static gboolean run(Pass *pass, GError **error) {
    unsigned count = n_workers(target_of(pass->changes)->base.session);
    g_autofree GThread **threads = g_new(GThread *, count);
    g_mutex_init(&pass->taking);
    g_mutex_init(&pass->lock);
    g_cond_init(&pass->moved);
    for (unsigned i = 1; i < count; i++)
        threads[i] = g_thread_new("merge", work, pass);
    work(pass);
    for (unsigned i = 1; i < count; i++)
        g_thread_join(threads[i]);
    g_mutex_clear(&pass->taking);
    g_mutex_clear(&pass->lock);
    g_cond_clear(&pass->moved);
    if (pass->error)
        g_propagate_error(error, pass->error);
    return !pass->error;
}

static gboolean scan(Pass *pass, const GPtrArray *files, const LgNeed *needs, const GArray *tests, GError **error) {
    if (!files->len)
        return TRUE;
    const LgDeltaTarget *target = target_of(pass->changes);
    const LgSession *session = target->base.session;
    g_autoptr(GPtrArray) inputs = lg_delta_scan_inputs(target->snapshot, files);
    LgReadRequest request = {inputs,
                             LG_NAMES_KEEP,
                             .slice_bytes = slice_bytes(session),
                             .n_threads = n_workers(session),
                             .pool = session->pool,
                             .cancel = session->cancel};
    LgReader *reader = pass->reader = lg_delta_scan_open(target->snapshot, files, &request);
    reader->tests = tests;
    gboolean done = reader->ops->start(reader, needs, error) && run(pass, error);
    reader->ops->free(reader);
    return done;
}

gboolean lg_merge_sift(const LgChanges *changes, const GPtrArray *files, const GArray *tests, GPtrArray *touched,
                       GPtrArray *unsure, GError **error) {
    g_autofree atomic_int *touches = g_new0(atomic_int, files->len + 1);
    g_autofree LgNeed *needs = lg_merge_needs(changes->columns, !unsure);
    if (!scan(&(Pass){changes, .touches = touches, .compares = !unsure}, files, needs, tests, error))
        return FALSE;
    for (guint i = 0; i < files->len; i++)
        if (touches[i])
            g_ptr_array_add(touches[i] & LG_TOUCHED ? touched : unsure, files->pdata[i]);
    return TRUE;
}

gboolean lg_merge_rewrite_files(const LgChanges *changes, const GPtrArray *files, LgMergeCounts *counts,
                                GError **error) {
    size_t count = target_of(changes)->base.schema->count;
    g_autofree LgNeed *needs = g_new(LgNeed, count);
    for (size_t i = 0; i < count; i++)
        needs[i] = LG_NEED_VALUES;
    return scan(&(Pass){changes, .counts = counts}, files, needs, NULL, error);
}

gboolean lg_merge_insert_rest(const LgChanges *changes, LgMergeCounts *counts, GError **error) {
    return run(&(Pass){changes, .counts = counts}, error);
}
