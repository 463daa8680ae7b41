#include "mapping/exec/schedule.h"

#include "mapping/exec/hold.h"
#include "mapping/exec/workers.h"

typedef struct {
    guint n_links_done;
    bool has_inputs; /* All are complete, and its reader is known. */
    bool is_read, is_done;
} Stage;

typedef struct {
    LgPlan *plan;
    Stage *stages; /* By position in the graph. */
} Schedule;

static Stage *stage_of(const Schedule *schedule, const LgPlanNode *node) {
    return &schedule->stages[node->spec->index];
}

static gboolean take_inputs(const Schedule *schedule, LgPlanNode *node, GError **error) {
    Stage *stage = stage_of(schedule, node);
    const LgStepOps *ops = node->step ? node->step->ops : NULL;
    for (; stage->n_links_done < node->links->len; stage->n_links_done++) {
        LgLink *link = node->links->pdata[stage->n_links_done];
        if (!link->is_open && ops && ops->intake)
            link->intake = ops->intake(node->step, link->input);
        link->is_open = true;
        if (!stage_of(schedule, link->from)->is_done || link->hold)
            return TRUE;
        if (link->intake && !link->intake->ops->finish(link->intake, NULL, error))
            return FALSE;
    }
    stage->has_inputs = true;
    if (ops && ops->reader)
        node->reader = ops->reader(node->step);
    return TRUE;
}

/* Takes a node as far as it goes without a pass. */
static gboolean advance(const Schedule *schedule, LgPlanNode *node, GError **error) {
    Stage *stage = stage_of(schedule, node);
    if (!stage->has_inputs && !take_inputs(schedule, node, error))
        return FALSE;
    if (!stage->has_inputs || stage->is_done || (node->reader && !stage->is_read))
        return TRUE;
    stage->is_done = true;
    return !node->step || !node->step->ops->finish || node->step->ops->finish(node->step, error);
}

static gboolean advance_all(const Schedule *schedule, GError **error) {
    for (guint i = 0; i < schedule->plan->nodes->len; i++) {
        LgPlanNode *node = schedule->plan->nodes->pdata[i];
        gint64 start = g_get_monotonic_time();
        gboolean advanced = advance(schedule, node, error);
        node->microseconds += g_get_monotonic_time() - start;
        if (!advanced) {
            schedule->plan->blamed = node;
            return FALSE;
        }
    }
    return TRUE;
}

/* Sets the pass to the one that `node` waits for, if that can run now. */
static bool find_pass(const Schedule *schedule, LgPlanNode *node, LgPass *pass) {
    const Stage *stage = stage_of(schedule, node);
    const LgLink *link = stage->has_inputs ? NULL : node->links->pdata[stage->n_links_done];
    if (stage->is_done || (link && !(link->hold && stage_of(schedule, link->from)->is_done)))
        return false;
    pass->reader = link ? lg_hold_reader(link->hold) : node->reader;
    pass->head = link ? link->from : node;
    pass->replayed = link;
    return true;
}

static bool meets_closed_link(const LgLink *link) {
    if (!link->is_open)
        return !link->hold;
    for (guint i = 0; !link->intake && i < link->to->feeds->len; i++)
        if (meets_closed_link(link->to->feeds->pdata[i]))
            return true;
    return false;
}

/* About how many bytes the pass would have to hold, which another order might spare. */
static uint64_t cost_of(const LgPass *pass) {
    for (guint i = 0; i < pass->head->feeds->len; i++) {
        const LgLink *link = pass->head->feeds->pdata[i];
        if ((!pass->replayed || link == pass->replayed) && meets_closed_link(link))
            return lg_pass_reads_source(pass) ? pass->head->source->n_bytes + 1 : G_MAXUINT64;
    }
    return 0;
}

/* Gives the node that waits for the pass, or NULL if all are done. */
static LgPlanNode *choose_pass(const Schedule *schedule, LgPass *best) {
    LgPlanNode *chosen = NULL;
    uint64_t least = G_MAXUINT64;
    for (guint i = 0; least && i < schedule->plan->nodes->len; i++) {
        LgPass pass = *best;
        if (!find_pass(schedule, schedule->plan->nodes->pdata[i], &pass))
            continue;
        uint64_t cost = cost_of(&pass);
        if (!chosen || cost < least) {
            chosen = schedule->plan->nodes->pdata[i];
            least = cost;
            *best = pass;
        }
    }
    return chosen;
}

static void follow_node(LgPass *pass, LgPlanNode *node);

static void follow_link(LgPass *pass, LgLink *link) {
    if (!link->is_open && !link->hold)
        link->hold = lg_hold_new(link->from, pass->plan->session);
    LgWriter *writer = link->hold && link != pass->replayed ? lg_hold_writer(link->hold) : link->intake;
    if (writer) {
        g_array_append_vals(pass->ends, &(LgEnd){link->to, link, writer}, 1);
        return;
    }
    const LgStep *step = link->to->step;
    if (step && step->is_ordered)
        g_ptr_array_add(pass->ordered, link);
    pass->expands |= step && (step->ops->expand || link->to->links->len > 1);
    follow_node(pass, link->to);
}

static void follow_node(LgPass *pass, LgPlanNode *node) {
    if (node->writer)
        g_array_append_vals(pass->ends, &(LgEnd){node, NULL, node->writer}, 1);
    for (guint i = 0; i < node->feeds->len; i++)
        follow_link(pass, node->feeds->pdata[i]);
}

static gboolean run_pass(const Schedule *schedule, LgPlanNode *waiting, LgPass pass, GError **error) {
    Stage *stage = stage_of(schedule, waiting);
    LgLink *replayed = pass.replayed ? waiting->links->pdata[stage->n_links_done] : NULL;
    g_autoptr(GArray) ends = pass.ends = g_array_new(FALSE, FALSE, sizeof(LgEnd));
    g_autoptr(GPtrArray) ordered = pass.ordered = g_ptr_array_new();
    if (replayed)
        follow_link(&pass, replayed);
    else
        follow_node(&pass, pass.head);
    pass.expands |= !lg_pass_reads_source(&pass);

    bool reaches_writer = false;
    for (guint i = 0; i < ends->len; i++)
        reaches_writer |= !g_array_index(ends, LgEnd, i).link;
    if (!reaches_writer)
        pass.n_wanted = NULL;

    if (!lg_workers_run(&pass, error)) {
        schedule->plan->blamed = pass.head;
        return FALSE;
    }
    if (replayed)
        g_clear_pointer(&replayed->hold, lg_hold_free);
    else
        stage->is_read = true;
    return TRUE;
}

static gboolean run_passes(const Schedule *schedule, LgPass pass, GError **error) {
    while (!lg_pass_has_enough(&pass)) {
        if (!advance_all(schedule, error))
            return FALSE;
        LgPlanNode *waiting = choose_pass(schedule, &pass);
        if (!waiting)
            break;
        if (!run_pass(schedule, waiting, pass, error))
            return FALSE;
    }
    return TRUE;
}

gboolean lg_schedule_run(LgPlan *plan, LgPass common, GError **error) {
    g_autofree Stage *stages = g_new0(Stage, plan->spec->graph->len);
    gboolean done = run_passes(&(Schedule){plan, stages}, common, error);
    for (guint i = 0; i < plan->nodes->len; i++) {
        const GPtrArray *links = ((LgPlanNode *)plan->nodes->pdata[i])->links;
        for (guint j = 0; j < links->len; j++) {
            LgLink *link = links->pdata[j];
            g_clear_pointer(&link->hold, lg_hold_free);
            *link = (LgLink){link->from, link->to, link->input};
        }
    }
    return done;
}
