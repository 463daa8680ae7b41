#include "mapping/exec/run.h"

#include "common/log.h"
#include "mapping/endpoints/target.h"
#include "mapping/exec/workers.h"

typedef struct {
    LgStatus *status;
    const LgTarget *target;
    LgRunCounts counts;
    uint64_t *rows_by_input;
} Progress;

static void count_slice(size_t input, LgTally tally, void *data) {
    Progress *progress = data;
    progress->rows_by_input[input] += tally.rows_read;
    progress->counts.rows_read += tally.rows_read;
    progress->counts.rows_written += tally.rows_written;
    progress->counts.bytes_read += tally.bytes_read;
    progress->counts.bytes_written = progress->target->n_bytes;
    lg_status_set_counts(progress->status, progress->counts);
}

static void report_parameter(gpointer name, gpointer value, gpointer status) {
    lg_status_set_parameter(status, name, value);
}

static void report_rename(gpointer from, gpointer to, gpointer status) {
    lg_log(LG_LOG_INFO, "the field \"%s\" is named %s", (char *)from, (char *)to);
    lg_status_add_rename(status, from, to);
}

static void report_source(const LgPlan *plan, const Progress *progress) {
    const LgReader *reader = plan->source->reader;
    for (guint i = 0; i < reader->notes->len; i++)
        lg_log(LG_LOG_INFO, "source: %s", (char *)reader->notes->pdata[i]);
    lg_plan_each_rename(plan, report_rename, progress->status);
    for (size_t i = 0; i < plan->schema->count; i++)
        lg_log(LG_LOG_INFO, "the field %s is %s", plan->schema->fields[i].name,
               lg_type_name(plan->schema->fields[i].type).text);

    const GPtrArray *inputs = plan->source->request.inputs;
    for (guint i = 0; i < inputs->len; i++) {
        const LgInput *input = inputs->pdata[i];
        lg_status_add_input(progress->status, input->path, progress->rows_by_input[i], input->object->size);
    }
}

static gboolean write_and_publish(LgPlan *plan, Progress *progress, GError **error) {
    const LgTargetSpec *spec = plan->spec->target;
    if (plan->schema->count == 0 && spec->if_exists == LG_IF_EXISTS_APPEND)
        return TRUE;

    g_autoptr(LgPublication) publication = lg_publication_new(plan->session);
    g_autoptr(LgTarget) target = lg_target_open(spec, plan->schema, plan->session, publication, error);
    progress->target = target;
    if (!target || !lg_plan_start(plan, target->writer->need, error) ||
        !lg_workers_run(plan, target->writer, target->sink, count_slice, progress, error) ||
        !lg_check_cancel(plan->session->cancel, error) || !lg_target_finish(target, error))
        return FALSE;

    progress->counts.bytes_read = plan->source->n_bytes;
    progress->counts.bytes_written = target->n_bytes;
    return lg_publication_publish(publication, error);
}

static gboolean run_plan(LgPlan *plan, void *status, GError **error) {
    g_autofree uint64_t *rows_by_input = g_new0(uint64_t, plan->source->request.inputs->len);
    Progress progress = {status, .counts.bytes_total = plan->source->n_bytes, .rows_by_input = rows_by_input};
    lg_status_set_counts(status, progress.counts);

    g_autoptr(GError) failure = NULL;
    if (!write_and_publish(plan, &progress, &failure))
        progress.counts.rows_written = progress.counts.bytes_written = 0;
    lg_status_set_counts(status, progress.counts);
    if (!lg_error_is(failure, LG_ERROR_WIDEN))
        report_source(plan, &progress);
    if (!failure)
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&failure));
    return FALSE;
}

gboolean lg_run_spec(const LgSpec *spec, LgSession *session, GError **error) {
    LgStatus *status = session->run->status;
    lg_parameters_each(spec->parameters, report_parameter, status);
    lg_log(LG_LOG_INFO, "reading %s and writing %s", spec->source.place.location.shown,
           spec->target->place.location.shown);
    return lg_plan_with(spec, spec->steps->len, session, run_plan, status, error);
}
