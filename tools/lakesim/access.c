#include "tools/lakesim/access.h"

#define ACL "x-ms-acl"
#define STICKY_BIT 01000
#define ONELAKE_OWNER "00000000-0000-4000-8000-00000000fab0"

/* The three letters of an unnamed entry such as "user::" in a valid ACL, or NULL. */
static char *rights_of(const char *acl, const char *entry) {
    for (const char *at = acl; (at = strstr(at, entry)); at++)
        if (at == acl || at[-1] == ',')
            return (char *)at + strlen(entry);
    return NULL;
}

/* The letters that stand for the owner (0), the group (1) or others (2) in the permissions. */
static char *class_rights(const char *acl, int class) {
    static const char *const entries[] = {"user::", "group::", "other::"};
    char *mask = class == 1 ? rights_of(acl, "mask::") : NULL;
    return mask ? mask : rights_of(acl, entries[class]);
}

static bool is_acl(const char *acl) {
    return g_regex_match_simple("^((default:)?((user|group):[^:,]*|(mask|other):):[r-][w-][x-](,|$))+$", acl, 0, 0) &&
           rights_of(acl, "user::") && rights_of(acl, "group::") && rights_of(acl, "other::");
}

SimAccess sim_access(const SimNode *node) {
    const char *nobody = sim_settings.onelake ? ONELAKE_OWNER : "$superuser";
    SimAccess access = {sim_node_attribute(node, "x-ms-owner"), sim_node_attribute(node, "x-ms-group"),
                        sim_node_attribute(node, ACL)};
    access.owner = access.owner ? access.owner : nobody;
    access.group = access.group ? access.group : nobody;
    if (!access.acl)
        access.acl = node->is_directory ? "user::rwx,group::r-x,other::---" : "user::rw-,group::r--,other::---";
    for (int class = 0; class < 3; class ++)
        memcpy(access.permissions + 3 * class, class_rights(access.acl, class), 3);
    if (sim_node_attribute(node, SIM_STICKY))
        access.permissions[8] = access.permissions[8] == 'x' ? 't' : 'T';
    if (strlen(access.acl) > strlen("user::rwx,group::rwx,other::rwx"))
        access.permissions[9] = '+';
    return access;
}

/* Leaves `mode` alone if the header is absent. */
static SimFault parse_mode(SimRequest *request, const char *header, guint64 *mode) {
    const char *text = sim_header(request, header);
    if (!text || (strlen(text) == 4 && g_ascii_string_to_unsigned(text, 8, 0, 01777, mode, NULL)))
        return SIM_OK;
    if (!g_regex_match_simple("^([r-][w-][x-]){2}[r-][w-][xtT-]\\+?$", text, 0, 0))
        return sim_refuse(request, SIM_BAD_HEADER, header);
    *mode = g_ascii_tolower(text[8]) == 't' ? STICKY_BIT : 0;
    for (int i = 0; i < 9; i++)
        if (g_ascii_islower(text[i]))
            *mode |= 0400 >> i;
    return SIM_OK;
}

/* Keeps `acl` with the rights of its three classes set to `mode`, or `limited` by it. */
static void keep_mode(GHashTable *attributes, const char *acl, guint64 mode, bool limited) {
    g_autofree char *changed = g_strdup(acl);
    for (int i = 0; i < 9; i++) {
        char *letter = class_rights(changed, i / 3) + i % 3;
        if (!(mode & 0400 >> i))
            *letter = '-';
        else if (!limited)
            *letter = "rwx"[i % 3];
    }
    sim_attributes_set(attributes, ACL, changed);
    sim_attributes_set(attributes, SIM_STICKY, mode & STICKY_BIT ? "true" : NULL);
}

static SimFault take_owners_and_acl(SimRequest *request, GHashTable *attributes) {
    const char *acl = sim_header(request, ACL);
    if (acl && (!is_acl(acl) || sim_header(request, "x-ms-permissions")))
        return sim_refuse(request, SIM_BAD_HEADER, ACL);
    static const char *const headers[] = {"x-ms-owner", "x-ms-group", ACL};
    for (size_t i = 0; i < G_N_ELEMENTS(headers); i++)
        if (sim_header(request, headers[i]))
            sim_attributes_set(attributes, headers[i], sim_header(request, headers[i]));
    return SIM_OK;
}

/* The ACL that the parent's default entries hand down, or NULL. */
static char *inherited_acl(const char *path, bool is_directory) {
    g_autofree char *parent_path = g_path_get_dirname(path);
    g_auto(SimNode) parent = {0};
    if (sim_store_stat(parent_path, &parent) || !strstr(sim_access(&parent).acl, "default:"))
        return NULL;
    g_auto(GStrv) entries = g_strsplit(sim_access(&parent).acl, ",", -1);
    g_autoptr(GString) own = g_string_new(NULL);
    g_autoptr(GString) defaults = g_string_new(NULL);
    for (char **entry = entries; *entry; entry++) {
        if (g_str_has_prefix(*entry, "default:")) {
            g_string_append_printf(own, ",%s", *entry + strlen("default:"));
            g_string_append_printf(defaults, ",%s", *entry);
        }
    }
    return own->len && is_acl(own->str + 1) ? g_strconcat(own->str + 1, is_directory ? defaults->str : "", NULL) : NULL;
}

SimFault sim_take_first_access(SimRequest *request, bool is_directory, GHashTable *attributes) {
    if (sim_settings.onelake)
        return SIM_OK;
    guint64 mode = is_directory ? 0777 : 0666, umask = 0027;
    SimFault fault;
    if ((fault = parse_mode(request, "x-ms-permissions", &mode)) || (fault = parse_mode(request, "x-ms-umask", &umask)))
        return fault;
    g_autofree char *inherited = inherited_acl(request->path, is_directory);
    if (inherited)
        keep_mode(attributes, inherited, mode, true);
    else if (sim_header(request, "x-ms-permissions") || sim_header(request, "x-ms-umask"))
        keep_mode(attributes, "user::---,group::---,other::---", mode & ~umask, false);
    return take_owners_and_acl(request, attributes);
}

SimFault sim_change_access(SimRequest *request) {
    guint64 mode = 0;
    SimFault fault = parse_mode(request, "x-ms-permissions", &mode);
    if (fault)
        return fault;
    if (sim_header(request, "x-ms-permissions"))
        keep_mode(request->node.attributes, sim_access(&request->node).acl, mode, false);
    return take_owners_and_acl(request, request->node.attributes);
}

void sim_reply_access(SimRequest *request, bool with_acl) {
    SimAccess access = sim_access(&request->node);
    if (sim_settings.onelake)
        access = (SimAccess){"$superuser", "$superuser", access.acl, "---------"};
    sim_reply_header(request, "x-ms-owner", access.owner);
    sim_reply_header(request, "x-ms-group", access.group);
    sim_reply_header(request, "x-ms-permissions", access.permissions);
    sim_reply_header(request, ACL, with_acl ? access.acl : NULL);
}
