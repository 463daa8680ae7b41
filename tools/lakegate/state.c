/* `lakegate state` */
#include <jansson.h>
#include <unistd.h>

#include "common/log.h"
#include "mapping/jobs/saved.h"
#include "mapping/jobs/turn.h"
#include "mapping/publish/recover.h"
#include "mapping/spec/system_variables.h"
#include "tools/lakegate/command.h"

static GStrv to_set, to_unset, to_forget;
static gboolean reset, as_json;

static const GOptionEntry options[] = {
    {"set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &to_set, "Save a value (may be repeated)", "K=V"},
    {"unset", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &to_unset, "Remove a value (may be repeated)", "K"},
    {"forget", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &to_forget, "Let a file load again (may be repeated)", "PATH"},
    {"reset", 0, 0, G_OPTION_ARG_NONE, &reset, "Remove every value, forget every file, and rewind every topic"},
    {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print the state as JSON"},
    {0},
};

/* Names match as parameters' do, so that one parameter never has two saved values. */
static char *saved_name(LgSaved *saved, const char *given, GError **error) {
    if (g_hash_table_contains(lg_saved_values(saved), given) || g_str_has_prefix(given, LG_SAVED_OFFSET))
        return g_strdup(given);
    g_autofree char *bare = lg_parameter_bare_name(given);
    if (!bare) {
        (void)lg_fail(error, LG_ERROR_USAGE, "\"%s\" cannot name a value; use letters, digits and _", given);
        return NULL;
    }
    return g_strdup(
        lg_saved_spelling(saved, g_ascii_strcasecmp(bare, LG_LAST_RUN_TIME) == 0 ? LG_LAST_RUN_TIME : bare));
}

static gboolean set(LgSaved *saved, const char *assignment, GError **error) {
    const char *equals = strchr(assignment, '=');
    if (!equals || !g_utf8_validate(assignment, -1, NULL))
        return lg_fail(error, LG_ERROR_USAGE, "--set takes NAME=VALUE, in UTF-8");
    g_autofree char *given = g_strndup(assignment, equals - assignment), *name = saved_name(saved, given, error);
    if (!name)
        return FALSE;
    if (g_ascii_strcasecmp(name, "LastRunDate") == 0)
        return lg_fail(error, LG_ERROR_USAGE, "LastRunDate follows from " LG_LAST_RUN_TIME "; set that");
    if (g_str_equal(name, LG_LAST_RUN_TIME)) {
        g_autoptr(GDateTime) time = lg_run_time_parse(equals + 1, error);
        if (!time)
            return FALSE;
    }
    lg_saved_set(saved, name, equals + 1);
    return TRUE;
}

static gboolean unset(LgSaved *saved, const char *given, GError **error) {
    g_autofree char *name = saved_name(saved, given, error);
    if (!name)
        return FALSE;
    lg_saved_set(saved, name, NULL);
    return g_hash_table_contains(lg_saved_values(saved), name) ||
           lg_fail(error, LG_ERROR_NOT_FOUND, "no value named %s is saved", name);
}

static gboolean forget(LgSaved *saved, const char *path, GError **error) {
    g_autoptr(GPtrArray) sources = lg_saved_sources(saved, path, error);
    if (!sources)
        return FALSE;
    for (guint i = 0; i < sources->len; i++)
        lg_saved_mark(saved, sources->pdata[i], path, NULL);
    return sources->len > 0 ||
           lg_fail(error, LG_ERROR_NOT_FOUND,
                   "%s is not among the loaded files; write it as `inputs` in status.json does", path);
}

static gboolean each(GStrv arguments, gboolean (*note)(LgSaved *, const char *, GError **), LgSaved *saved,
                     GError **error) {
    for (char **argument = arguments; argument && *argument; argument++)
        if (!note(saved, *argument, error))
            return FALSE;
    return TRUE;
}

static gboolean change(const LgInvocation *invocation, LgJournal *journal, GError **error) {
    const char *name = invocation->operand;
    lg_log_set_level(LG_LOG_INFO); /* Says why it waits. */
    int lock = lg_turn_take(journal, name, NULL, error);
    if (lock < 0)
        return FALSE;
    /* First, or an interrupted run's values would later replace these. */
    gboolean recovered = lg_recover(journal, name, invocation->config_path, LG_ASSUME_NOTHING, error);
    g_autoptr(LgSaved) saved = recovered ? lg_saved_open(journal, name, error) : NULL;
    gboolean ok = saved && (reset ? lg_saved_reset(saved, error)
                                  : each(to_unset, unset, saved, error) && each(to_set, set, saved, error) &&
                                        each(to_forget, forget, saved, error) && lg_saved_store(saved, error));
    close(lock);
    return ok;
}

static void print_state(const char *name, json_t *values, uint64_t n_files) {
    if (as_json) {
        json_auto_t *state = json_pack("{sO sI}", "values", values, "files", (json_int_t)n_files);
        json_dumpf(state, stdout, JSON_INDENT(2));
        putchar('\n');
        return;
    }
    if (json_object_size(values) == 0 && n_files == 0)
        printf("the mapping %s has saved nothing\n", name);
    for (void *at = json_object_iter(values); at; at = json_object_iter_next(values, at))
        printf("%s=%s\n", json_object_iter_key(at), json_string_value(json_object_iter_value(at)));
    if (n_files > 0)
        printf("%" G_GUINT64_FORMAT " %s loaded\n", n_files, n_files == 1 ? "file" : "files");
}

static gboolean show(LgJournal *journal, const char *name, GError **error) {
    g_autoptr(LgSaved) saved = lg_saved_open(journal, name, error);
    uint64_t n_files = 0;
    if (!saved || !lg_saved_count_files(saved, &n_files, error))
        return FALSE;
    json_auto_t *values = json_object();
    g_autoptr(GList) keys = g_list_sort(g_hash_table_get_keys(lg_saved_values(saved)), (GCompareFunc)strcmp);
    for (const GList *key = keys; key; key = key->next)
        json_object_set_new(values, key->data, json_string(g_hash_table_lookup(lg_saved_values(saved), key->data)));
    print_state(name, values, n_files);
    return TRUE;
}

static gboolean state(const LgInvocation *invocation, GError **error) {
    gboolean edits = to_set || to_unset || to_forget;
    if (edits && reset)
        return lg_fail(error, LG_ERROR_USAGE, "--reset removes everything, and goes with no other change");
    g_autoptr(LgConfig) config = lg_config_load(invocation->config_path, error);
    g_autoptr(LgJournal) journal = config ? lg_journal_open(config->state_dir, error) : NULL;
    return journal && ((!edits && !reset) || change(invocation, journal, error)) &&
           show(journal, invocation->operand, error);
}

const LgCommand lg_command_state = {
    .name = "state",
    .operand = "NAME",
    .summary = "Show or change what a mapping has saved between runs",
    .example = "lakegate state orders --set 'LastRunTime=2026-01-31 00:00:00'\n"
               "  lakegate state orders --forget lake/raw/orders/monday.csv",
    .options = options,
    .run = state,
};
