#include "mapping/exec/preview.h"

#include "mapping/formats/display.h"
#include "mapping/plan/plan.h"

typedef struct {
    LgSink sink;
    GString *text;
    uint64_t n_rows;
    LgPreviewFormat format;
} Preview;

static gboolean keep_bytes(LgSink *sink, GBytes *bytes, GError **error) {
    g_string_append_len(((Preview *)sink)->text, g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes));
    return TRUE;
}

/* A bad row counts only if it would have been among those shown. */
static gboolean encode_slice(const LgPlan *plan, LgSlice *slice, LgContext *context, const LgWriter *writer,
                             LgEncoder *encoder, uint64_t *n_wanted, GError **error) {
    LgBatch batch;
    uint64_t n_read = 0;
    while (*n_wanted && lg_check_cancel(plan->session->cancel, &context->stop) &&
           lg_plan_next_batch(plan, slice, context, &batch, &n_read)) {
        batch.n_rows = MIN(batch.n_rows, *n_wanted);
        *n_wanted -= batch.n_rows;
        const LgReject *reject = lg_first_reject(context);
        if (reject && (*n_wanted || reject->origin < batch.origins[batch.n_rows - 1]))
            return lg_source_fail_at(plan->source, reject, error);
        if (batch.n_rows)
            writer->ops->encode(encoder, context, &batch);
    }
    if (!context->stop)
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&context->stop));
    return FALSE;
}

static gboolean encode_rows(const LgPlan *plan, LgWriter *writer, LgEncoder *encoder, Preview *preview,
                            GError **error) {
    LgReader *reader = plan->source->reader;
    g_auto(LgContext) context;
    lg_context_init(&context, plan->session->pool);

    uint64_t n_wanted = preview->n_rows;
    LgSlice *slice = NULL;
    while (n_wanted) {
        if (!reader->ops->next_slice(reader, &slice, error))
            return FALSE;
        if (!slice)
            break;
        gboolean encoded = encode_slice(plan, slice, &context, writer, encoder, &n_wanted, error);
        reader->ops->free_slice(slice);
        if (!encoded)
            return FALSE;
    }
    if (n_wanted == preview->n_rows)
        return TRUE;

    LgPart *part = writer->ops->finish_part(encoder);
    gboolean written = writer->ops->write_part(writer, part, &preview->sink, error);
    writer->ops->free_part(part);
    return written;
}

static gboolean preview_plan(LgPlan *plan, void *data, GError **error) {
    Preview *preview = data;
    g_string_truncate(preview->text, 0);
    LgTextWriteOptions defaults = {0};
    LgWriteRequest request = {plan->schema, .text = &defaults, .pool = plan->session->pool};
    LgWriter *writer = preview->format == LG_PREVIEW_CSV     ? lg_csv_writer_open(&request, error)
                       : preview->format == LG_PREVIEW_JSONL ? lg_display_as_json_lines(&request)
                                                             : lg_display_as_table(&request);
    if (!writer)
        return FALSE;

    LgEncoder *encoder = writer->ops->new_encoder(writer);
    gboolean done = lg_plan_start(plan, writer->need, error) && encode_rows(plan, writer, encoder, preview, error) &&
                    writer->ops->finish(writer, &preview->sink, error);
    writer->ops->free_encoder(encoder);
    writer->ops->free(writer);
    return done;
}

gboolean lg_preview(const LgSpec *spec, size_t n_steps, uint64_t n_rows, LgPreviewFormat format, LgSession *session,
                    FILE *out, GError **error) {
    g_autoptr(GString) text = g_string_new(NULL);
    Preview preview = {{keep_bytes}, text, n_rows, format};
    if (!lg_plan_with(spec, n_steps, session, preview_plan, &preview, error))
        return FALSE;
    fwrite(text->str, 1, text->len, out);
    return TRUE;
}
