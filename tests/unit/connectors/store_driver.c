/* store_driver CONFIG: carries out each line of its input, "OPERATION PATH [ARGUMENT]", on the connection `lake`, and
 * answers with a line: "ok [RESULT]", "missing MESSAGE", "cancelled MESSAGE" or "failed MESSAGE". SIGUSR1 cancels.
 * An object in a result is "PATH,SIZE,ETAG,MODIFIED ", with a slash after a folder's path.
 * Every change is conditional, so that one made twice would fail. tests/harness/driver.py runs it. */
#include <signal.h>
#include <stdio.h>

#include "connectors/config.h"
#include "connectors/output.h"

#define BLOCK 4096

static LgStore *store;
static GCancellable *cancel;
static GError *error;
static GString *result;

static LgCondition unchanged(const LgObject *object) {
    return (LgCondition){!object, object ? object->etag : NULL};
}

/* NULL with no error if there is nothing at `path`. */
static LgObject *look(const char *path) {
    LgObject *object = lg_store_stat(store, path, cancel, &error);
    if (lg_error_is(error, LG_ERROR_NOT_FOUND))
        g_clear_error(&error);
    return object;
}

static LgObject *write_file(const char *path, const char *text) {
    g_autoptr(LgObject) old = look(path);
    if (error)
        return NULL;
    g_autoptr(LgOutput) output = lg_output_new(store, path, &(LgOutputOptions){BLOCK, 4}, cancel);
    g_autoptr(GBytes) bytes = g_bytes_new(text, strlen(text));
    return lg_output_write(output, bytes, &error) ? lg_output_commit(output, &(LgCommit){unchanged(old)}, &error)
                                                  : NULL;
}

static gboolean add_paths(GPtrArray *objects, void *unused) {
    for (unsigned i = 0; i < objects->len; i++)
        g_string_append_printf(result, "%s ", ((LgObject *)objects->pdata[i])->path);
    return TRUE;
}

static void describe(const LgObject *object) {
    g_string_append_printf(result, "%s%s,%" G_GUINT64_FORMAT ",%s,%" G_GINT64_FORMAT " ", object->path,
                           object->kind == LG_OBJECT_FOLDER ? "/" : "", object->size, object->etag ? object->etag : "",
                           object->modified);
}

static gboolean describe_all(GPtrArray *objects, void *unused) {
    for (unsigned i = 0; i < objects->len; i++)
        describe(objects->pdata[i]);
    return TRUE;
}

static LgObject *use_object(const char *operation, const LgObject *object, const char *argument) {
    if (g_str_equal(operation, "read")) {
        g_string_set_size(result, object->size);
        (void)lg_store_read(store, object, 0, object->size, result->str, cancel, &error);
    } else if (g_str_equal(operation, "mode")) {
        g_string_printf(result, "%o", object->attributes.mode);
    } else if (g_str_equal(operation, "remove")) {
        (void)lg_store_remove(store, object, cancel, &error);
    } else if (g_str_equal(operation, "chmod")) {
        LgAttributes attributes = {.has_mode = true, .mode = g_ascii_strtoull(argument, NULL, 8)};
        return lg_store_set_attributes(store, object, &attributes, cancel, &error);
    } else {
        g_assert_cmpstr(operation, ==, "rename");
        g_autoptr(LgObject) old = look(argument);
        return error ? NULL : lg_store_rename(store, object, argument, unchanged(old), cancel, &error);
    }
    return NULL;
}

static LgObject *carry_out(const char *operation, const char *path, const char *argument) {
    if (g_str_equal(operation, "write"))
        return write_file(path, argument);
    if (g_str_equal(operation, "mkdir"))
        return lg_store_make_folder(store, path, &(LgAttributes){0}, cancel, &error);
    if (g_str_equal(operation, "list")) {
        (void)lg_store_list(store, path, TRUE, add_paths, NULL, cancel, &error);
        return NULL;
    }
    if (g_str_equal(operation, "entries")) {
        (void)lg_store_list(store, path, FALSE, describe_all, NULL, cancel, &error);
        return NULL;
    }
    if (g_str_equal(operation, "stat"))
        return lg_store_stat(store, path, cancel, &error);
    g_autoptr(LgObject) object = lg_store_stat(store, path, cancel, &error);
    return object ? use_object(operation, object, argument) : NULL;
}

static void answer(void) {
    if (!error)
        printf("ok %s\n", result->str);
    else if (lg_error_is(error, LG_ERROR_NOT_FOUND))
        printf("missing %s\n", error->message);
    else
        printf("%s %s\n", lg_error_is(error, LG_ERROR_CANCELLED) ? "cancelled" : "failed", error->message);
    fflush(stdout);
    g_clear_error(&error);
    g_string_truncate(result, 0);
}

static void *await_signal(void *signals) {
    int number;
    sigwait(signals, &number);
    g_cancellable_cancel(cancel);
    return NULL;
}

int main(int argc, char **argv) {
    static sigset_t signals;
    sigaddset(&signals, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    cancel = g_cancellable_new();
    result = g_string_new("");
    g_thread_unref(g_thread_new("signals", await_signal, &signals));

    g_autoptr(LgConfig) config = lg_config_load(argv[1], &error);
    g_assert_no_error(error);
    g_autoptr(LgStore) opened = store = lg_connection_open(lg_config_connection(config, "lake", NULL), NULL);
    g_autofree char *line = NULL;
    for (size_t size = 0; getline(&line, &size, stdin) > 0; answer()) {
        g_auto(GStrv) words = g_strsplit(g_strchomp(line), " ", 3);
        g_autoptr(LgObject) object = carry_out(words[0], words[1], words[2]);
        if (object)
            describe(object);
    }
    return 0;
}
