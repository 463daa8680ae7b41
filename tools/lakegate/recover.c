/* `lakegate recover`: typed by a user, or started by a process that holds the mapping's lock. */
#include <unistd.h>

#include "mapping/jobs/turn.h"
#include "mapping/publish/recover.h"
#include "tools/lakegate/command.h"

static char *assumed, *parent_journal;

static const GOptionEntry options[] = {
    {"assume", 0, 0, G_OPTION_ARG_STRING, &assumed, "Settle a run that cannot be finished", "published|unpublished"},
    {LG_TURN_JOURNAL_OPTION, 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &parent_journal},
    {0},
};

/* The parent shows what this prints as its own error. */
static gboolean recover_for_parent(const char *mapping) {
    g_autoptr(GError) failure = NULL;
    g_autoptr(LgJournal) journal = lg_journal_open(parent_journal, &failure);
    if (journal && lg_recover(journal, mapping, NULL, LG_ASSUME_NOTHING, &failure))
        return TRUE;
    fputs(failure->message, stderr);
    _exit(1);
}

static gboolean recover(const LgInvocation *invocation, GError **error) {
    if (parent_journal)
        return recover_for_parent(invocation->operand);

    LgAssumption assumption = LG_ASSUME_NOTHING;
    if (g_strcmp0(assumed, "published") == 0)
        assumption = LG_ASSUME_PUBLISHED;
    else if (g_strcmp0(assumed, "unpublished") == 0)
        assumption = LG_ASSUME_UNPUBLISHED;
    else if (assumed)
        return lg_fail(error, LG_ERROR_USAGE, "--assume takes published or unpublished, not \"%s\"", assumed);

    g_autoptr(LgConfig) config = lg_config_load(invocation->config_path, error);
    g_autoptr(LgJournal) journal = config ? lg_journal_open(config->state_dir, error) : NULL;
    int turn = journal ? lg_turn_take(journal, invocation->operand, NULL, error) : -1;
    if (turn < 0)
        return FALSE;
    gboolean recovered = lg_recover(journal, invocation->operand, invocation->config_path, assumption, error);
    close(turn);
    if (recovered)
        printf("%s has nothing left to publish\n", invocation->operand);
    return recovered;
}

const LgCommand lg_command_recover = {
    .name = "recover",
    .operand = "NAME",
    .summary = "Finish publishing a mapping's interrupted run",
    .example = "lakegate recover orders",
    .options = options,
    .run = recover,
};
