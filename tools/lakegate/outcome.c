#include "tools/lakegate/outcome.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#define ALL_STORED "ok"

struct LgOutcome {
    char *path;
    int fd;
};

static LgOutcome *outcome_open(const char *state_dir, int64_t pid, int flags, GError **error) {
    g_autoptr(LgOutcome) outcome = g_new(LgOutcome, 1);
    outcome->path = g_strdup_printf("%s/mount-%" G_GINT64_FORMAT ".outcome", state_dir, pid);
    outcome->fd = open(outcome->path, flags | O_CLOEXEC, 0600);
    if (outcome->fd >= 0)
        return g_steal_pointer(&outcome);
    lg_fail_errno(error, errno, "cannot open %s", outcome->path);
    return NULL;
}

LgOutcome *lg_outcome_begin(const char *state_dir, GError **error) {
    LgOutcome *outcome = outcome_open(state_dir, getpid(), O_WRONLY | O_CREAT | O_TRUNC, error);
    if (outcome)
        flock(outcome->fd, LOCK_EX);
    return outcome;
}

void lg_outcome_report(LgOutcome *outcome, const GError *failure) {
    dprintf(outcome->fd, "%s", failure ? failure->message : ALL_STORED);
    unlink(outcome->path); /* Watchers have it open. */
}

LgOutcome *lg_outcome_watch(const char *state_dir, int64_t pid, GError **error) {
    return outcome_open(state_dir, pid, O_RDONLY, error);
}

char *lg_outcome_source(const char *state_dir) {
    g_autofree char *escaped = g_uri_escape_string(state_dir, "/", FALSE);
    return g_strdup_printf(LG_OUTCOME_SOURCE "%d%s", getpid(), escaped);
}

LgOutcome *lg_outcome_watch_source(const char *source, GError **error) {
    char *escaped;
    int64_t pid = g_ascii_strtoll(source + strlen(LG_OUTCOME_SOURCE), &escaped, 10);
    g_autofree char *state_dir = g_uri_unescape_string(escaped, NULL);
    return lg_outcome_watch(state_dir ? state_dir : escaped, pid, error);
}

gboolean lg_outcome_await(LgOutcome *outcome, GError **error) {
    flock(outcome->fd, LOCK_SH);
    char word[16384] = "";
    if (read(outcome->fd, word, sizeof word - 1) <= 0)
        return lg_fail(error, LG_ERROR_FAILED, "the mount's process died before it had stored everything\n  %s",
                       LG_RECOVERY_ADVICE);
    return g_str_equal(word, ALL_STORED) || lg_fail(error, LG_ERROR_FAILED, "%s", word);
}

void lg_outcome_free(LgOutcome *outcome) {
    if (outcome->fd >= 0)
        close(outcome->fd);
    g_free(outcome->path);
    g_free(outcome);
}
