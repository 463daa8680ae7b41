/* Who may use the control folder: the mount's owner, root, and the members of `jobs.group`. */
#include <grp.h>
#include <unistd.h>

#include "fs/control/parts.h"

gboolean lg_control_find_group(LgControl *control, GError **error) {
    const char *name = control->config->jobs.group;
    if (!name)
        return TRUE;
    const struct group *known = getgrnam(name);
    guint64 number = 0;
    if (!known && !g_ascii_string_to_unsigned(name, 10, 0, G_MAXUINT32 - 1, &number, NULL))
        return lg_yaml_fail(lg_yaml_get(lg_yaml_get(control->config->document, "jobs"), "group"), error,
                            "no group named \"%s\"; give a group's name or number", name);
    control->group = known ? known->gr_gid : (gid_t)number;
    return TRUE;
}

/* A request names only the caller's main group. */
static gboolean is_member(const LgCall *call, gid_t group) {
    if (call->gid == group)
        return TRUE;
    g_autofree char *path = g_strdup_printf("/proc/%d/status", call->thread), *status = NULL;
    char *at = g_file_get_contents(path, &status, NULL, NULL) ? strstr(status, "\nGroups:\t") : NULL;
    if (!at)
        return FALSE;
    for (at = strchr(at, '\t') + 1; g_ascii_isdigit(*at); at += *at == ' ')
        if (g_ascii_strtoull(at, &at, 10) == group)
            return TRUE;
    return FALSE;
}

gboolean lg_control_admit(const LgNode *node, const LgCall *call, GError **error) {
    const LgControl *control = lg_control_of(node);
    return call->uid == getuid() || call->uid == 0 ||
           (control->config->jobs.group && is_member(call, control->group)) ||
           lg_fail(error, LG_ERROR_DENIED, "the control folder is for the mount's owner and jobs.group");
}

void lg_control_share(const LgNode *node, LgStat *stat) {
    const LgControl *control = lg_control_of(node);
    if (!control->config->jobs.group)
        return;
    stat->has_group = true;
    stat->group = control->group;
    stat->mode = (stat->mode & ~S_IRWXG) | (stat->mode & S_IRWXU) >> 3;
}
