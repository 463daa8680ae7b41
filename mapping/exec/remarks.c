#include "mapping/exec/remarks.h"

#include <errno.h>
#include <unistd.h>

#include "common/log.h"
#include "mapping/text/print.h"

static void remark_clear(gpointer remark) {
    g_free(((LgRemark *)remark)->reason);
    g_free(((LgRemark *)remark)->values);
}

GArray *lg_remarks_new(void) {
    GArray *remarks = g_array_new(FALSE, FALSE, sizeof(LgRemark));
    g_array_set_clear_func(remarks, remark_clear);
    return remarks;
}

static void append_view(GString *out, LgView view) {
    g_string_append_c(out, '"');
    for (size_t i = 0; i < view.length; i++) {
        guchar c = view.data[i];
        if (c < ' ')
            g_string_append_printf(out, "\\x%02x", c);
        else
            g_string_append_c(out, (char)c);
    }
    g_string_append_c(out, '"');
}

static void append_value(GString *out, const LgColumn *column, size_t row);

static void append_nested(GString *out, const LgColumn *column, LgSpan span) {
    const LgMembers *members = column->type.members;
    g_string_append_c(out, column->type.id == LG_LIST ? '[' : '{');
    for (uint32_t entry = 0; entry < span.count; entry++) {
        for (size_t i = 0; i < members->count; i++) {
            g_string_append(out, column->type.id == LG_MAP && i ? ": " : entry || i ? ", " : "");
            if (column->type.id == LG_STRUCT)
                g_string_append_printf(out, "%s: ", members->items[i].name);
            append_value(out, &column->children[i], span.start + entry);
        }
    }
    g_string_append_c(out, column->type.id == LG_LIST ? ']' : '}');
}

static void append_value(GString *out, const LgColumn *column, size_t row) {
    size_t entry = column->form == LG_CONSTANT ? 0 : column->form == LG_DICTIONARY ? column->indexes[row] : row;
    char text[LG_PRINT_MAX];
    if (column->raw ? column->raw[row].null : column->type.id == LG_NULL || !lg_column_is_valid(column, entry)) {
        g_string_append(out, "NULL");
    } else if (column->raw) {
        append_view(out, column->raw[row]);
    } else if (lg_type_is_nested(column->type)) {
        append_nested(out, column, ((const LgSpan *)column->values)[entry]);
    } else if (lg_type_storage(column->type) == LG_STORAGE_VIEW) {
        append_view(out, ((const LgView *)column->values)[entry]);
    } else {
        const char *value = (const char *)column->values + entry * lg_type_width(column->type);
        g_string_append_len(out, text, (gssize)lg_print_value(column->type, value, text));
    }
}

char *lg_row_show(const LgSchema *schema, const LgBatch *batch, size_t row) {
    GString *out = g_string_new(NULL);
    for (size_t i = 0; i < schema->count; i++) {
        if (batch->columns[i].form == LG_ABSENT || batch->columns[i].form == LG_STORED)
            continue;
        g_string_append_printf(out, "%s%s=", out->len ? ", " : "", schema->fields[i].name);
        append_value(out, &batch->columns[i], row);
    }
    return g_string_free(out, FALSE);
}

void lg_trace(const LgPlanNode *node, LgTracing least, const char *format, ...) {
    if (node->spec->tracing < least)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *line = g_strconcat(node->spec->label, ": ", message, NULL);
    lg_log_always(least > LG_TRACING_NORMAL ? LG_LOG_DETAIL : LG_LOG_INFO, line);
}

static gboolean fail_to_write(GError **error) {
    return lg_fail_errno(error, errno, "cannot write " LG_RUN_REJECTS " in state_dir");
}

gboolean lg_rejects_open(LgRejects *rejects, const LgPlan *plan, GError **error) {
    g_autofree char *path = lg_run_path(plan->session->run, LG_RUN_REJECTS);
    off_t n_kept = plan->session->n_reject_bytes;
    *rejects = (LgRejects){plan, fopen(path, "ae")};
    return (rejects->file && ftruncate(fileno(rejects->file), n_kept) == 0 &&
            (n_kept || fputs("file,line,step,reason,row\n", rejects->file) >= 0)) ||
           fail_to_write(error);
}

static void write_cell(FILE *file, const char *text, char end) {
    putc_unlocked('"', file);
    for (; *text; text++) {
        if (*text == '"')
            putc_unlocked('"', file);
        putc_unlocked(*text, file);
    }
    putc_unlocked('"', file);
    putc_unlocked(end, file);
}

static void write_reject(FILE *file, LgRowPlace place, const LgRemark *remark) {
    g_auto(GStrv) lines = g_strsplit(remark->reason, "\n  ", -1);
    g_autofree char *reason = g_strjoinv("; ", lines);
    write_cell(file, place.input, ',');
    fprintf(file, "%" G_GUINT64_FORMAT ",", place.number);
    write_cell(file, remark->node->spec->label, ',');
    write_cell(file, reason, ',');
    write_cell(file, remark->values, '\n');
}

/* A reason may quote the row, so it is logged only where values are. */
static void log_remark(const LgRemark *remark, const char *place, gboolean is_last) {
    if (!remark->reason)
        lg_trace(remark->node, LG_TRACING_VERBOSE_DATA, "%s: %s", place, remark->values);
    else if (remark->node->spec->tracing == LG_TRACING_VERBOSE_DATA)
        lg_trace(remark->node, LG_TRACING_NORMAL, "rejected %s: %s", place, remark->reason);
    else
        lg_trace(remark->node, is_last ? LG_TRACING_TERSE : LG_TRACING_NORMAL, "rejected %s", place);
}

static gboolean fail_past_limit(uint64_t limit, const char *place, const char *reason, GError **error) {
    if (!limit)
        return lg_fail(error, LG_ERROR_DATA, "%s: %s\n  to set bad rows aside and go on, set max_errors in the spec",
                       place, reason);
    return lg_fail(error, LG_ERROR_DATA,
                   "%s: %s\n  that is more bad rows than max_errors: %" G_GUINT64_FORMAT
                   " allows; mend them (" LG_RUN_REJECTS " has the others) or raise it",
                   place, reason, limit);
}

static gboolean take_remark(LgRejects *rejects, const LgRemark *remark, GError **error) {
    g_autofree char *place = lg_plan_show_origin(rejects->plan, remark->origin);
    uint64_t limit = rejects->plan->spec->max_errors;
    gboolean is_past_limit = remark->reason && rejects->count == limit;
    if (rejects->file)
        log_remark(remark, place, is_past_limit);
    if (is_past_limit)
        return fail_past_limit(limit, place, remark->reason, error);
    if (remark->reason && rejects->file)
        write_reject(rejects->file, lg_plan_find_origin(rejects->plan, remark->origin), remark);
    rejects->count += remark->reason != NULL;
    return TRUE;
}

gboolean lg_rejects_take(LgRejects *rejects, const GArray *remarks, GError **error) {
    for (guint i = 0; i < remarks->len; i++)
        if (!take_remark(rejects, &g_array_index(remarks, LgRemark, i), error))
            return FALSE;
    return !rejects->file || (fflush(rejects->file) == 0 && !ferror(rejects->file)) || fail_to_write(error);
}

gboolean lg_rejects_sync(LgRejects *rejects, GError **error) {
    return !rejects->count || fsync(fileno(rejects->file)) == 0 || fail_to_write(error);
}

void lg_rejects_clear(LgRejects *rejects) {
    if (rejects->file)
        fclose(rejects->file);
}
