#include "mapping/jobs/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

static GStrv child_arguments(const LgRun *run, const char *label, const char *config_path) {
    g_autofree char *number = g_strdup_printf("%" G_GUINT64_FORMAT, run->number);
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    g_strv_builder_add_many(arguments, "lakegate", "run", "--" LG_CHILD_JOURNAL_OPTION,
                            lg_journal_state_dir(run->journal), "--" LG_CHILD_NUMBER_OPTION, number, NULL);
    if (config_path)
        g_strv_builder_add_many(arguments, "--config", config_path, NULL);
    g_strv_builder_add_many(arguments, "--", label, NULL);
    return g_strv_builder_end(arguments);
}

/* Gives 0 or an errno. Unlike fork, posix_spawn does not copy the page tables of a large mount. */
static int spawn(const LgRun *run, char **arguments, pid_t *pid) {
    g_autofree char *log = lg_run_path(run, LG_RUN_LOG);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, run->folder, LG_CHILD_FOLDER_FD);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, log, O_WRONLY | O_APPEND, 0);
    posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&files, LG_CHILD_FOLDER_FD + 1);

    /* Its own process group: Ctrl-C on a mount in the foreground lets jobs finish. */
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);

    /* This link still leads to the running program after an upgrade has replaced its file. */
    int result = posix_spawn(pid, "/proc/self/exe", &files, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return result;
}

/* What to say if the process turns out not to have ended its run. */
static char *run_process(const LgRun *run, char **arguments) {
    pid_t pid;
    int problem = spawn(run, arguments, &pid);
    if (problem)
        return g_strdup_printf("cannot start the job's process: %s", g_strerror(problem));

    int status = 0;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    if (!WIFSIGNALED(status))
        return g_strdup_printf("the job's process exited with status %d; see its log", WEXITSTATUS(status));
    return g_strdup_printf("the job's process was killed by signal %d (%s)%s", WTERMSIG(status),
                           g_strsignal(WTERMSIG(status)),
                           WTERMSIG(status) == SIGKILL ? "; the system may have run out of memory" : "");
}

gboolean lg_child_execute(LgRun *run, const char *label, const char *config_path, GError **error) {
    g_auto(GStrv) arguments = child_arguments(run, label, config_path);
    g_autofree char *reason = run_process(run, arguments);
    return lg_run_close_out(run, reason, error);
}
