#include "mapping/exec/flow.h"

#include "common/units.h"
#include "mapping/exec/queue.h"

/* What one worker may gather for an end, or before an ordered step, as a fraction of `memory`. */
enum { PART_SHARE = 16, QUEUE_SHARE = 12 };
#define LEAST_PART (4 * LG_MIB)

typedef struct {
    LgEncoder *encoder;
    gboolean has_rows;
    size_t n_bytes; /* Counted only in a pass that expands. */
} Encoding;

struct LgFlow {
    const LgPass *pass;
    LgWorker *worker;
    Encoding *encodings; /* By end. */
    LgStepQueue *queues; /* By ordered step. */
    LgContext context;

    LgYield *yield;
    LgTrail trail;
    uint64_t n_read;
    GArray *remarks; /* Kept here while any batch waits in a queue. */
    uint64_t
        cutoff; /* What befalls rows from this position on does not count: an ABORT or a preview's end is before. */
    GError *failure; /* The one that came at the earliest position. */
};

typedef struct {
    LgOutlet outlet;
    LgFlow *flow;
    LgPlanNode *node;
    gint64 microseconds; /* Spent below the node. */
} Outlet;

static void leave(LgFlow *flow, LgPlanNode *node, size_t group, LgBatch batch);

static const LgEnd *end_at(const LgFlow *flow, size_t index) {
    return &g_array_index(flow->pass->ends, LgEnd, index);
}

/* The position of the end that takes the rows of `link`, or with NULL those that leave `node`. Else -1. */
static gssize find_end(const LgFlow *flow, const LgPlanNode *node, const LgLink *link) {
    for (guint i = 0; i < flow->pass->ends->len; i++)
        if (end_at(flow, i)->node == node && end_at(flow, i)->link == link)
            return i;
    return -1;
}

static size_t share_of_memory(const LgFlow *flow, size_t share) {
    return lg_pool_budget(flow->pass->plan->session->pool) / share;
}

LgFlow *lg_flow_new(const LgPass *pass, LgWorker *worker) {
    LgFlow *flow = g_new(LgFlow, 1);
    *flow = (LgFlow){pass,
                     worker,
                     g_new0(Encoding, pass->ends->len),
                     g_new(LgStepQueue, pass->ordered->len),
                     .remarks = lg_remarks_new(),
                     .cutoff = G_MAXUINT64};
    lg_context_init(&flow->context, pass->plan->session->pool);
    flow->context.wants_records = pass->plan->spec->max_errors > 0;
    for (guint i = 0; i < pass->ends->len; i++)
        flow->encodings[i].encoder = end_at(flow, i)->writer->ops->new_encoder(end_at(flow, i)->writer);
    for (guint i = 0; i < pass->ordered->len; i++)
        lg_step_queue_init(&flow->queues[i], pass->ordered->pdata[i], pass->plan->session->pool);
    return flow;
}

void lg_flow_free(LgFlow *flow) {
    for (guint i = 0; i < flow->pass->ends->len; i++)
        end_at(flow, i)->writer->ops->free_encoder(flow->encodings[i].encoder);
    for (guint i = 0; i < flow->pass->ordered->len; i++)
        lg_step_queue_clear(&flow->queues[i]);
    lg_context_clear(&flow->context);
    g_array_unref(flow->remarks);
    g_free(flow->encodings);
    g_free(flow->queues);
    g_free(flow);
}

static bool goes_on(const LgFlow *flow) {
    return !flow->context.stop && !lg_pass_has_enough(flow->pass);
}

/* The error is never shown, since an earlier one is. */
static void give_up(LgFlow *flow) {
    lg_context_stop(&flow->context, LG_ERROR_CANCELLED, "stopped");
}

/* Moves the context's `stop` to the flow's `failure`, so that rows which wait from before it can still be carried. */
static void note_failure(LgFlow *flow) {
    g_autoptr(GError) stop = g_steal_pointer(&flow->context.stop);
    LgOrigin origin = flow->context.stop_origin;
    if (!stop)
        return;
    lg_context_forget_row_errors(&flow->context);
    g_array_set_size(flow->context.rejects, 0);
    flow->context.stop_origin = 0;
    /* With no row to blame, the rejects may come of a wrong guess. */
    uint64_t cutoff = origin ? lg_trail_position(&flow->trail, origin) + 1 : 0;
    if (flow->failure && (cutoff >= flow->cutoff || lg_error_is(stop, LG_ERROR_CANCELLED)))
        return;
    g_autofree char *place = origin ? lg_plan_show_origin(flow->pass->plan, origin) : NULL;
    if (place)
        g_prefix_error(&stop, "%s: ", place);
    g_clear_error(&flow->failure);
    flow->failure = g_steal_pointer(&stop);
    flow->cutoff = cutoff;
}

/* Drops the rows that failed in `node`, and remarks on them. */
static void collect_rejects(LgFlow *flow, const LgPlanNode *node, LgBatch *batch) {
    GArray *rejects = flow->context.rejects;
    lg_batch_drop_failed(&flow->context, batch);
    for (guint i = 0; i < rejects->len; i++) {
        LgReject *reject = &g_array_index(rejects, LgReject, i);
        LgRemark remark = {node, reject->origin, g_steal_pointer(&reject->message),
                           lg_trail_show(&flow->trail, reject->origin),
                           lg_trail_position(&flow->trail, reject->origin)};
        g_array_append_val(flow->remarks, remark);
    }
    g_array_set_size(rejects, 0);
}

static void trace_rows(LgFlow *flow, const LgPlanNode *node, const LgBatch *batch) {
    for (size_t row = 0; row < batch->n_rows; row++) {
        LgRemark remark = {node, batch->origins[row], NULL, lg_row_show(node->schema, batch, row),
                           lg_trail_position(&flow->trail, batch->origins[row])};
        g_array_append_val(flow->remarks, remark);
    }
}

static void encode(LgFlow *flow, size_t index, LgBatch batch) {
    const LgEnd *end = end_at(flow, index);
    Encoding *encoding = &flow->encodings[index];
    uint64_t *n_wanted = end->link ? NULL : flow->pass->n_wanted;
    if (n_wanted) {
        batch.n_rows = MIN(batch.n_rows, *n_wanted);
        if (!(*n_wanted -= batch.n_rows))
            flow->cutoff = MIN(flow->cutoff, lg_trail_position(&flow->trail, batch.origins[batch.n_rows - 1]) + 1);
    }
    gint64 start = g_get_monotonic_time();
    end->writer->ops->encode(encoding->encoder, &flow->context, &batch);
    if (end->link)
        end->node->microseconds += g_get_monotonic_time() - start;
    if (flow->context.stop)
        return;
    collect_rejects(flow, end->node, &batch);
    encoding->has_rows |= batch.n_rows > 0;
    flow->yield->tally.rows_written += end->link ? 0 : batch.n_rows;

    encoding->n_bytes += flow->pass->expands ? lg_batch_weigh(&batch) : 0;
    if (encoding->n_bytes > MAX(share_of_memory(flow, PART_SHARE), LEAST_PART) &&
        !flow->worker->write_early(flow->worker, index, lg_flow_finish_part(flow, index)))
        give_up(flow);
}

static gboolean emit(LgOutlet *self, size_t group, LgBatch batch) {
    Outlet *outlet = (Outlet *)self;
    LgFlow *flow = outlet->flow;
    gint64 start = g_get_monotonic_time();
    if (goes_on(flow) && lg_check_cancel(flow->pass->plan->session->cancel, &flow->context.stop))
        leave(flow, outlet->node, group, batch);
    outlet->microseconds += g_get_monotonic_time() - start;
    return goes_on(flow);
}

static void run_step(LgFlow *flow, const LgLink *link, LgBatch batch) {
    LgPlanNode *node = link->to;
    const LgStepOps *ops = node->step->ops;
    Outlet outlet = {{link->input, emit}, flow, node};
    gint64 start = g_get_monotonic_time();
    if (ops->expand) {
        ops->expand(node->step, &flow->context, &batch, &outlet.outlet);
        batch.n_rows = 0; /* Its rejects may be left. */
    } else {
        ops->apply(node->step, &flow->context, &batch);
    }
    node->microseconds += g_get_monotonic_time() - start - outlet.microseconds;
    leave(flow, node, 0, batch);
}

/* Applies an ordered step to the batches that wait for it, and only then carries them on: the next slice can have the
 * step meanwhile. `is_last`: this slice has no more for it. */
static void drain(LgFlow *flow, size_t step, bool is_last) {
    LgStepQueue *queue = &flow->queues[step];
    LgPlanNode *node = queue->link->to;
    LgContext *context = &flow->context;
    LgTrail outer = flow->trail;
    LgArenaMark before = lg_arena_mark(&context->arena);
    g_autoptr(GArray) trails = g_array_new(FALSE, FALSE, sizeof(LgTrail));
    g_autoptr(GArray) results = g_array_new(FALSE, FALSE, sizeof(LgBatch));
    for (LgTrail trail; lg_step_queue_get(queue, trails->len, context, &trail);)
        g_array_append_val(trails, trail);

    if (!flow->worker->enter(flow->worker, step))
        give_up(flow);
    gint64 start = g_get_monotonic_time();
    while (results->len < trails->len && !context->stop) {
        flow->trail = g_array_index(trails, LgTrail, results->len);
        LgBatch batch = flow->trail.batch;
        node->step->ops->apply(node->step, context, &batch);
        if (context->stop)
            break;
        collect_rejects(flow, node, &batch);
        g_array_append_val(results, batch);
    }
    node->microseconds += g_get_monotonic_time() - start;
    note_failure(flow);
    if (is_last && !flow->failure)
        flow->worker->leave(flow->worker, step);

    LgArenaMark applied = lg_arena_mark(&context->arena);
    for (guint i = 0; i < results->len && flow->cutoff && goes_on(flow); i++) {
        flow->trail = g_array_index(trails, LgTrail, i);
        LgBatch batch = g_array_index(results, LgBatch, i);
        if (node->step->ops->expand && batch.n_rows)
            run_step(flow, queue->link, batch);
        else
            leave(flow, node, 0, batch);
        lg_arena_rewind(&context->arena, applied);
    }
    note_failure(flow);
    lg_arena_rewind(&context->arena, before);
    lg_step_queue_empty(queue);
    flow->trail = outer;
}

static void wait_in_queue(LgFlow *flow, size_t step, LgBatch batch) {
    LgStepQueue *queue = &flow->queues[step];
    if (!lg_batch_read(queue->layout, &flow->context, &batch))
        return;
    collect_rejects(flow, queue->link->to, &batch);
    if (batch.n_rows)
        lg_step_queue_add(queue, &flow->context, &batch, &flow->trail);
    if (flow->context.stop || !(flow->pass->n_wanted || queue->n_bytes > share_of_memory(flow, QUEUE_SHARE)))
        return;
    drain(flow, step, false);
    if (flow->failure)
        give_up(flow);
}

static void enter(LgFlow *flow, const LgLink *link, LgBatch batch) {
    LgPlanNode *node = link->to;
    if (node->step && !link->from->schema->count)
        return;
    if (!link->hold || link == flow->pass->replayed)
        node->n_rows_in += batch.n_rows;
    gssize end = find_end(flow, node, link);
    guint step = 0;
    if (end >= 0)
        encode(flow, end, batch);
    else if (!node->step)
        leave(flow, node, 0, batch);
    else if (g_ptr_array_find(flow->pass->ordered, link, &step))
        wait_in_queue(flow, step, batch);
    else
        run_step(flow, link, batch);
}

/* Branches share their input's columns, so a cell is read once however many of them need its value. */
static void leave(LgFlow *flow, LgPlanNode *node, size_t group, LgBatch batch) {
    if (flow->context.stop)
        return;
    collect_rejects(flow, node, &batch);
    node->n_rows_out += batch.n_rows;
    if (!batch.n_rows)
        return;

    if (node->spec->tracing == LG_TRACING_VERBOSE_DATA && !node->target)
        trace_rows(flow, node, &batch);
    if (node->writer && goes_on(flow))
        encode(flow, find_end(flow, node, NULL), batch);
    for (guint i = 0; i < node->feeds->len && goes_on(flow); i++) {
        const LgLink *link = node->feeds->pdata[i];
        if (link->to->spec->group == group)
            enter(flow, link, batch);
    }
}

static gboolean read_batch(LgFlow *flow, LgSlice *slice) {
    const LgPass *pass = flow->pass;
    LgContext *context = &flow->context;
    lg_arena_reset(&context->arena);
    flow->trail = (LgTrail){pass->head->schema, .first = flow->n_read};
    LgBatch read = {0};
    gint64 start = g_get_monotonic_time();
    if (!lg_check_cancel(pass->plan->session->cancel, &context->stop) ||
        !pass->reader->ops->next_batch(pass->reader, slice, context, &read) || context->stop)
        return FALSE;
    flow->trail.batch = read;
    LgBatch *batch = &flow->trail.batch;
    pass->head->microseconds += pass->replayed ? 0 : g_get_monotonic_time() - start;
    flow->trail.records = context->records;
    flow->n_read += batch->n_rows;
    if (!lg_pass_reads_source(pass))
        return TRUE;

    flow->yield->tally.rows_read += batch->n_rows;
    if (pass->head->first_input) {
        LgOrigin *origins = lg_arena_new(&context->arena, LgOrigin, batch->n_rows);
        for (size_t row = 0; row < batch->n_rows; row++)
            origins[row] = batch->origins[row] + lg_origin(pass->head->first_input, 0);
        batch->origins = origins;
    }
    return TRUE;
}

static int compare_remarks(const void *left, const void *right) {
    uint64_t a = ((const LgRemark *)left)->position, b = ((const LgRemark *)right)->position;
    return (a > b) - (a < b);
}

static void yield_remarks(LgFlow *flow) {
    for (guint i = 0; i < flow->pass->ordered->len; i++)
        if (flow->queues[i].n_bytes)
            return;
    g_array_sort(flow->remarks, compare_remarks); /* Stable, so those of one row stay in the steps' order. */
    for (guint i = 0; i < flow->remarks->len; i++) {
        LgRemark *remark = &g_array_index(flow->remarks, LgRemark, i);
        if (remark->position >= flow->cutoff)
            break;
        flow->yield->n_rejected += remark->reason != NULL;
        flow->yield->remark_bytes +=
            sizeof *remark + strlen(remark->values) + (remark->reason ? strlen(remark->reason) : 0);
        g_array_append_val(flow->yield->remarks, *remark);
        *remark = (LgRemark){NULL};
    }
    g_array_set_size(flow->remarks, 0);
}

gboolean lg_flow_next_batch(LgFlow *flow, LgSlice *slice, LgYield *yield) {
    const LgPass *pass = flow->pass;
    flow->yield = yield;
    gboolean read = read_batch(flow, slice);
    if (read && pass->replayed)
        enter(flow, pass->replayed, flow->trail.batch);
    else if (read)
        leave(flow, pass->head, 0, flow->trail.batch);
    note_failure(flow);

    bool is_last = !read || flow->failure;
    for (guint i = 0; (is_last || flow->remarks->len > LG_BATCH_ROWS) && i < pass->ordered->len; i++)
        drain(flow, i, is_last);
    yield_remarks(flow);
    yield->error = g_steal_pointer(&flow->failure);
    return read && !yield->error;
}

LgPart *lg_flow_finish_part(LgFlow *flow, size_t end) {
    Encoding *encoding = &flow->encodings[end];
    if (!encoding->has_rows)
        return NULL;
    *encoding = (Encoding){encoding->encoder};
    return end_at(flow, end)->writer->ops->finish_part(encoding->encoder);
}
