#include "mapping/jobs/active.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define DECLARATION "trigger.json"

typedef struct {
    LgDeclaration declaration;
    json_t *document; /* Owns the text. */
    GPtrArray *watched;
} Loaded;

static char *duration_text(GTimeSpan span) {
    static const struct {
        GTimeSpan length;
        const char *name;
    } units[] = {{G_TIME_SPAN_DAY, "d"}, {G_TIME_SPAN_HOUR, "h"}, {G_TIME_SPAN_MINUTE, "m"}, {G_TIME_SPAN_SECOND, "s"}};
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (span % units[i].length == 0)
            return g_strdup_printf("%" G_GINT64_FORMAT "%s", span / units[i].length, units[i].name);
    return g_strdup_printf("%" G_GINT64_FORMAT "ms", span / G_TIME_SPAN_MILLISECOND);
}

char *lg_trigger_describe(const LgTrigger *trigger) {
    if (trigger->realtime)
        return g_strdup("realtime");
    if (trigger->after)
        return g_strconcat("after ", trigger->after, NULL);
    g_autofree char *every = duration_text(trigger->every);
    return g_strconcat(trigger->on_arrival ? "on arrival, looking every " : "every ", every, NULL);
}

char *lg_active_path(const char *state_dir, const char *label, const char *file) {
    return g_build_filename(state_dir, "triggers", label, file, NULL);
}

GStrv lg_active_labels(const char *state_dir) {
    g_autofree char *path = lg_active_path(state_dir, NULL, NULL);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    g_autoptr(GStrvBuilder) labels = g_strv_builder_new();
    for (const char *label; folder && (label = g_dir_read_name(folder));)
        g_strv_builder_add(labels, label);
    return g_strv_builder_end(labels);
}

/* A descriptor whose closing lets other processes change the entries again, or -1. */
static int lock_entries(const char *state_dir, GError **error) {
    g_autofree char *path = lg_active_path(state_dir, NULL, NULL);
    int folder = g_mkdir_with_parents(path, 0700) == 0 ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (folder < 0)
        lg_fail_errno(error, errno, "cannot use %s", path);
    else
        flock(folder, LOCK_EX);
    return folder;
}

static gboolean sync_path(const char *path, GError **error) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    gboolean ok = (fd >= 0 && fsync(fd) == 0) || lg_fail_errno(error, errno, "cannot sync %s", path);
    if (fd >= 0)
        close(fd);
    return ok;
}

/* The spec goes first: an entry without one is void. A trigger's end must outlast a power cut, as its start does. */
static gboolean remove_entry(const char *state_dir, const char *label, GError **error) {
    g_autofree char *path = lg_active_path(state_dir, label, NULL), *entries = lg_active_path(state_dir, NULL, NULL);
    g_autofree char *spec = g_build_filename(path, LG_ACTIVE_SPEC, NULL);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    if (!folder)
        return TRUE;
    unlink(spec);
    gboolean was_declared = FALSE;
    for (const char *name; (name = g_dir_read_name(folder));) {
        g_autofree char *file = g_build_filename(path, name, NULL);
        was_declared |= g_str_equal(name, DECLARATION);
        unlink(file);
    }
    if (rmdir(path) != 0)
        return lg_fail_errno(error, errno, "cannot remove %s", path);
    return !was_declared || sync_path(entries, error);
}

gboolean lg_active_remove(const char *state_dir, const char *label, GError **error) {
    int lock = lock_entries(state_dir, error);
    if (lock < 0)
        return FALSE;
    gboolean ok = remove_entry(state_dir, label, error);
    close(lock);
    return ok;
}

gboolean lg_active_enter(const char *state_dir, const char *label, const char *spec, GError **error) {
    g_autofree char *folder = lg_active_path(state_dir, label, NULL);
    g_autofree char *path = lg_active_path(state_dir, label, LG_ACTIVE_SPEC);
    return lg_active_remove(state_dir, label, error) &&
           ((mkdir(folder, 0700) == 0 && link(spec, path) == 0) || lg_fail_errno(error, errno, "cannot make %s", path));
}

static char *successes_path(const char *state_dir, const char *mapping) {
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, mapping, -1); /* A name is any text. */
    return g_build_filename(state_dir, "successes", digest, NULL);
}

/* The count is the file's length, so it needs no lock and is read with one stat. */
gboolean lg_active_count_success(const char *state_dir, const char *mapping, GError **error) {
    g_autofree char *path = successes_path(state_dir, mapping), *folder = g_path_get_dirname(path);
    int fd = g_mkdir_with_parents(folder, 0700) == 0 ? open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600) : -1;
    gboolean ok = (fd >= 0 && write(fd, ".", 1) == 1) || lg_fail_errno(error, errno, "cannot write %s", path);
    if (fd >= 0)
        close(fd);
    return ok;
}

int64_t lg_active_successes(const char *state_dir, const char *mapping) {
    g_autofree char *path = successes_path(state_dir, mapping);
    struct stat file;
    return stat(path, &file) == 0 ? file.st_size : 0;
}

LgDeclaration *lg_active_load(const char *state_dir, const char *label) {
    g_autofree char *path = lg_active_path(state_dir, label, DECLARATION);
    Loaded *loaded = g_new(Loaded, 1);
    *loaded = (Loaded){.document = json_load_file(path, 0, NULL), .watched = g_ptr_array_new()};
    g_autoptr(LgDeclaration) out = &loaded->declaration;
    json_int_t every, since, successes;
    json_t *watched;
    if (json_unpack(loaded->document, "{ss sb sI s?s so sI sI s?b}", "mapping", &out->mapping, "on_arrival",
                    &out->trigger.on_arrival, "every", &every, "after", &out->trigger.after, "watched", &watched,
                    "since", &since, "successes", &successes, "realtime", &out->trigger.realtime) != 0)
        return NULL;
    for (size_t i = 0; i < json_array_size(watched); i++)
        g_ptr_array_add(loaded->watched, (char *)json_string_value(json_array_get(watched, i)));
    g_ptr_array_add(loaded->watched, NULL);
    out->watched = (const char *const *)loaded->watched->pdata;
    out->trigger.every = every;
    out->since = since;
    out->successes = successes;
    return g_steal_pointer(&out);
}

void lg_declaration_free(LgDeclaration *loaded) {
    json_decref(((Loaded *)loaded)->document);
    g_ptr_array_unref(((Loaded *)loaded)->watched);
    g_free(loaded);
}

/* Whether `from` is `to` or runs after it, however indirectly; `chain` then tells how. Uses up `others`. */
static gboolean follows(GPtrArray *others, const char *from, const char *to, GString *chain) {
    size_t length = chain->len;
    g_string_append_printf(chain, " after %s", from);
    if (g_str_equal(from, to))
        return TRUE;
    for (guint i = 0; i < others->len; i++) {
        LgDeclaration *other = others->pdata[i];
        if (other->trigger.after && g_str_equal(other->mapping, from) &&
            follows(others, g_steal_pointer(&other->trigger.after), to, chain))
            return TRUE;
    }
    g_string_truncate(chain, length);
    return FALSE;
}

static gboolean check_no_cycle(const char *state_dir, const char *label, const LgDeclaration *declared,
                               GError **error) {
    if (!declared->trigger.after)
        return TRUE;
    g_auto(GStrv) labels = lg_active_labels(state_dir);
    g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func((GDestroyNotify)lg_declaration_free);
    for (char **other = labels; *other; other++) {
        LgDeclaration *loaded = lg_active_load(state_dir, *other);
        if (loaded)
            g_ptr_array_add(others, loaded);
    }
    g_autoptr(GString) chain = g_string_new(declared->mapping);
    return !follows(others, declared->trigger.after, declared->mapping, chain) ||
           lg_fail(error, LG_ERROR_USAGE, "%s: the trigger makes a cycle that would never stop: %s; change one of them",
                   label, chain->str);
}

static gboolean store(const char *state_dir, const char *label, const LgDeclaration *declared, GError **error) {
    const LgTrigger *trigger = &declared->trigger;
    json_t *watched = json_array();
    for (const char *const *path = declared->watched; path && *path; path++)
        json_array_append_new(watched, json_string(*path));
    json_t *document = json_pack("{ss sb sI ss* so sI sI sb}", "mapping", declared->mapping, "on_arrival",
                                 trigger->on_arrival, "every", (json_int_t)trigger->every, "after", trigger->after,
                                 "watched", watched, "since", (json_int_t)g_get_real_time(), "successes",
                                 (json_int_t)(trigger->after ? lg_active_successes(state_dir, trigger->after) : 0),
                                 "realtime", trigger->realtime);
    g_autofree char *text = json_dumps(document, 0);
    json_decref(document);
    if (!text)
        return lg_fail(error, LG_ERROR_USAGE, "a spec with a trigger needs a name in UTF-8; rename the file");

    g_autofree char *spec = lg_active_path(state_dir, label, LG_ACTIVE_SPEC);
    g_autofree char *path = lg_active_path(state_dir, label, DECLARATION);
    return sync_path(spec, error) &&
           g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600,
                                    error);
}

gboolean lg_active_is_entered(const char *state_dir, const char *label, const char *spec) {
    g_autofree char *entered = lg_active_path(state_dir, label, LG_ACTIVE_SPEC);
    struct stat one, other;
    return stat(entered, &one) == 0 && stat(spec, &other) == 0 && one.st_ino == other.st_ino;
}

static gboolean is_unsettled(const char *state_dir, const char *label, const char *spec) {
    g_autoptr(LgDeclaration) declared = lg_active_load(state_dir, label);
    return !declared && lg_active_is_entered(state_dir, label, spec);
}

gboolean lg_active_declare(const char *state_dir, const char *label, const char *spec, const LgDeclaration *declared,
                           GError **error) {
    int lock = lock_entries(state_dir, error);
    if (lock < 0)
        return FALSE;
    gboolean ok = TRUE;
    if (is_unsettled(state_dir, label, spec)) {
        ok = !declared ||
             (check_no_cycle(state_dir, label, declared, error) && store(state_dir, label, declared, error));
        if (!declared || !ok)
            remove_entry(state_dir, label, NULL); /* If it stays, the mount asks again. */
    }
    close(lock);
    return ok;
}
