#include "mapping/exec/flow.h"

#include <string.h>

typedef struct {
    LgEncoder *encoder;
    gboolean has_rows;
} End;

struct LgFlow {
    const LgPass *pass;
    const GPtrArray *end_nodes;
    End *ends;
    LgContext context;

    /* Of the batch in hand. */
    LgYield *yield;
    LgBatch as_read;
    GArray *remarks;
    LgOrigin last_row; /* What befalls later rows does not count: an ABORT came first, or a preview has enough. */
};

static void add_ends(LgPlanNode *node, GPtrArray *ends) {
    if (node->writer)
        g_ptr_array_add(ends, node);
    for (guint i = 0; i < node->feeds->len; i++)
        add_ends(node->feeds->pdata[i], ends);
}

GPtrArray *lg_flow_find_ends(LgPlanNode *head) {
    GPtrArray *ends = g_ptr_array_new();
    add_ends(head, ends);
    return ends;
}

static const LgWriter *writer_of(const LgFlow *flow, size_t end) {
    return ((LgPlanNode *)flow->end_nodes->pdata[end])->writer;
}

LgFlow *lg_flow_new(const LgPass *pass, const GPtrArray *ends) {
    LgFlow *flow = g_new(LgFlow, 1);
    *flow = (LgFlow){pass, ends, g_new0(End, ends->len), .remarks = lg_remarks_new()};
    lg_context_init(&flow->context, pass->plan->session->pool);
    flow->context.wants_records = pass->plan->spec->max_errors > 0;
    for (guint i = 0; i < ends->len; i++)
        flow->ends[i].encoder = writer_of(flow, i)->ops->new_encoder(writer_of(flow, i));
    return flow;
}

void lg_flow_free(LgFlow *flow) {
    for (guint i = 0; i < flow->end_nodes->len; i++)
        writer_of(flow, i)->ops->free_encoder(flow->ends[i].encoder);
    lg_context_clear(&flow->context);
    g_array_unref(flow->remarks);
    g_free(flow->ends);
    g_free(flow);
}

static int compare_origins(const void *left, const void *right) {
    LgOrigin a = *(const LgOrigin *)left, b = *(const LgOrigin *)right;
    return (a > b) - (a < b);
}

static int compare_remarks(const void *left, const void *right) {
    return compare_origins(&((const LgRemark *)left)->origin, &((const LgRemark *)right)->origin);
}

/* The row as the pass read it, whatever steps have made of it since. */
static char *show_as_read(const LgFlow *flow, LgOrigin origin) {
    const LgBatch *batch = &flow->as_read;
    const LgOrigin *found = bsearch(&origin, batch->origins, batch->n_rows, sizeof origin, compare_origins);
    size_t row = found - batch->origins;
    const LgView *records = flow->context.records;
    return records ? g_utf8_make_valid(records[row].data, records[row].length)
                   : lg_row_show(flow->pass->head->schema, batch, row);
}

/* Drops the rows that failed in `node`, and remarks on them. */
static void collect_rejects(LgFlow *flow, const LgPlanNode *node, LgBatch *batch) {
    GArray *rejects = flow->context.rejects;
    lg_batch_drop_failed(&flow->context, batch);
    for (guint i = 0; i < rejects->len; i++) {
        LgReject *reject = &g_array_index(rejects, LgReject, i);
        LgRemark remark = {node, reject->origin, g_steal_pointer(&reject->message), show_as_read(flow, reject->origin)};
        g_array_append_val(flow->remarks, remark);
    }
    g_array_set_size(rejects, 0);
}

static void trace_rows(LgFlow *flow, const LgPlanNode *node, const LgBatch *batch) {
    for (size_t row = 0; row < batch->n_rows; row++) {
        LgRemark remark = {node, batch->origins[row], .values = lg_row_show(node->schema, batch, row)};
        g_array_append_val(flow->remarks, remark);
    }
}

static void encode(LgFlow *flow, const LgPlanNode *node, LgBatch batch) {
    uint64_t *n_wanted = flow->pass->n_wanted;
    if (n_wanted) {
        batch.n_rows = MIN(batch.n_rows, *n_wanted);
        if (!(*n_wanted -= batch.n_rows))
            flow->last_row = batch.origins[batch.n_rows - 1];
    }
    guint end = 0;
    g_ptr_array_find((GPtrArray *)flow->end_nodes, node, &end);
    node->writer->ops->encode(flow->ends[end].encoder, &flow->context, &batch);
    if (flow->context.stop)
        return;
    collect_rejects(flow, node, &batch);
    flow->ends[end].has_rows |= batch.n_rows > 0;
    flow->yield->tally.rows_written += batch.n_rows;
}

/* Branches share their input's columns, so a cell is read once however many of them need its value. */
static void carry(LgFlow *flow, LgPlanNode *node, LgBatch batch) {
    LgContext *context = &flow->context;
    node->n_rows_in += batch.n_rows;
    if (node->step) {
        gint64 start = g_get_monotonic_time();
        node->step->ops->apply(node->step, context, &batch);
        node->microseconds += g_get_monotonic_time() - start;
    }
    if (context->stop)
        return;
    collect_rejects(flow, node, &batch);
    node->n_rows_out += batch.n_rows;
    if (!batch.n_rows)
        return;

    if (node->spec->tracing == LG_TRACING_VERBOSE_DATA && !node->target)
        trace_rows(flow, node, &batch);
    if (node->writer)
        encode(flow, node, batch);
    for (guint i = 0; i < node->feeds->len && !context->stop; i++)
        carry(flow, node->feeds->pdata[i], batch);
}

static gboolean read_batch(LgFlow *flow, LgSlice *slice) {
    const LgPlanNode *head = flow->pass->head;
    LgContext *context = &flow->context;
    LgBatch *batch = &flow->as_read;
    lg_arena_reset(&context->arena);
    if (!lg_check_cancel(flow->pass->plan->session->cancel, &context->stop) ||
        !head->reader->ops->next_batch(head->reader, slice, context, batch) || context->stop)
        return FALSE;

    if (head->first_input) {
        LgOrigin *origins = lg_arena_new(&context->arena, LgOrigin, batch->n_rows);
        for (size_t row = 0; row < batch->n_rows; row++)
            origins[row] = batch->origins[row] + lg_origin(head->first_input, 0);
        batch->origins = origins;
    }
    return TRUE;
}

static void yield_error(LgFlow *flow) {
    LgOrigin origin = flow->context.stop_origin;
    flow->yield->error = g_steal_pointer(&flow->context.stop);
    if (!origin) {
        flow->last_row = 0; /* This batch's rejects may come of a wrong guess. */
        return;
    }
    flow->last_row = origin;
    g_prefix_error(&flow->yield->error, "%s:%" G_GUINT64_FORMAT ": ", lg_plan_origin_path(flow->pass->plan, origin),
                   lg_origin_line(origin));
}

static void yield_remarks(LgFlow *flow) {
    g_array_sort(flow->remarks, compare_remarks); /* Stable, so those of one row stay in the steps' order. */
    for (guint i = 0; i < flow->remarks->len; i++) {
        LgRemark *remark = &g_array_index(flow->remarks, LgRemark, i);
        if (remark->origin > flow->last_row)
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
    flow->yield = yield;
    flow->last_row = G_MAXUINT64;
    gboolean read = read_batch(flow, slice);
    if (read) {
        yield->tally.rows_read += flow->as_read.n_rows;
        carry(flow, flow->pass->head, flow->as_read);
    }
    if (flow->context.stop)
        yield_error(flow);
    yield_remarks(flow);
    return read && !yield->error;
}

LgPart *lg_flow_finish_part(LgFlow *flow, size_t end) {
    if (!flow->ends[end].has_rows)
        return NULL;
    flow->ends[end].has_rows = FALSE;
    return writer_of(flow, end)->ops->finish_part(flow->ends[end].encoder);
}
