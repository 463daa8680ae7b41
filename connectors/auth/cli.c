/* Tokens of the user who has run `az login`. */
#include "connectors/auth/token.h"

typedef struct {
    char *output, *complaint;
    gboolean done, heard;
} Run;

static void finish(GObject *process, GAsyncResult *result, gpointer data) {
    Run *run = data;
    run->heard =
        g_subprocess_communicate_utf8_finish(G_SUBPROCESS(process), result, &run->output, &run->complaint, NULL);
    run->done = TRUE;
}

static gboolean wake(gpointer unused) {
    return G_SOURCE_CONTINUE;
}

/* Collects what `process` prints, and ends it if the caller cancels or runs out of patience. */
static void collect(GSubprocess *process, const LgSignIn *sign_in, Run *run) {
    gint64 limit = g_get_monotonic_time() + sign_in->patience;
    g_autoptr(GMainContext) context = g_main_context_new();
    g_autoptr(GCancellable) stop = g_cancellable_new();
    g_autoptr(GSource) tick = g_timeout_source_new(50);
    g_source_set_callback(tick, wake, NULL, NULL);
    g_source_attach(tick, context);
    g_main_context_push_thread_default(context);
    g_subprocess_communicate_utf8_async(process, NULL, stop, finish, run);
    while (!run->done) {
        if (g_get_monotonic_time() > limit || g_cancellable_is_cancelled(sign_in->cancel)) {
            g_subprocess_force_exit(process);
            g_cancellable_cancel(stop);
        }
        g_main_context_iteration(context, TRUE);
    }
    g_source_destroy(tick);
    while (g_main_context_iteration(context, FALSE))
        continue;
    g_main_context_pop_thread_default(context);
}

gboolean lg_token_from_cli(const LgSignIn *sign_in, LgToken *token, GError **error) {
    const char *tenant = sign_in->connection->auth.tenant_id;
    if (tenant && (*tenant == '-' || tenant[strspn(tenant, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS ".-")]))
        return lg_fail(error, LG_ERROR_USAGE, "tenant_id must be a GUID or a domain name");
    g_autoptr(GSubprocess) process = g_subprocess_new(
        G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_PIPE, NULL, "az", "account", "get-access-token",
        "--output", "json", "--resource", LG_STORAGE_RESOURCE, tenant ? "--tenant" : NULL, tenant, NULL);
    if (!process)
        return lg_fail(error, LG_ERROR_DENIED, "the Azure CLI (az) is not on PATH");
    Run run = {0};
    collect(process, sign_in, &run);
    g_autofree char *output = run.output, *complaint = run.complaint;
    if (!run.heard)
        return lg_check_cancel(sign_in->cancel, error) &&
               lg_fail(error, LG_ERROR_UNAVAILABLE, "the Azure CLI did not answer in time");
    /* Only its error line is quoted: what else it prints may hold a token. */
    const char *line = strstr(complaint, "ERROR: ");
    line = line ? line : "no reason given";
    return (g_subprocess_get_successful(process) && lg_token_parse(output, token)) ||
           lg_fail(error, LG_ERROR_DENIED, "the Azure CLI gave no token; run az login (%.*s)",
                   (int)strcspn(line, "\r\n"), line);
}
