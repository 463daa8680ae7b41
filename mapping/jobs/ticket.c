#include "mapping/jobs/ticket.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#define TICKET "ticket"

static char *boot_id(void) {
    char *id = NULL;
    return g_file_get_contents("/proc/sys/kernel/random/boot_id", &id, NULL, NULL) ? id : NULL;
}

gboolean lg_ticket_issue(const LgRun *run, const char *label, GError **error) {
    g_autofree char *boot = boot_id(), *path = lg_run_path(run, TICKET);
    g_autofree char *text = g_strconcat(boot ? boot : "", label, NULL);
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, error);
}

gboolean lg_ticket_use(const LgRun *run, GError **error) {
    return unlinkat(run->folder, TICKET, 0) == 0 || lg_fail_errno(error, errno, "cannot remove a file in state_dir");
}

LgRun *lg_ticket_claim(LgJournal *journal, const char *name, uint64_t number, char **label) {
    g_autofree char *place = lg_journal_path(journal, name, number, NULL);
    int folder = open(place, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return NULL;
    if (flock(folder, LOCK_EX | LOCK_NB) != 0) {
        close(folder);
        return NULL;
    }
    g_autoptr(LgRun) run = lg_run_inherit(journal, name, number, folder, NULL);
    g_autofree char *boot = boot_id(), *path = g_build_filename(place, TICKET, NULL), *text = NULL;
    if (!run || lg_status_state(run->status) != LG_RUN_QUEUED || !boot ||
        !g_file_get_contents(path, &text, NULL, NULL) || !g_str_has_prefix(text, boot))
        return NULL;
    *label = g_strdup(text + strlen(boot));
    return g_steal_pointer(&run);
}
