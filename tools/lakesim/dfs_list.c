/* The DFS API's listings, in which every value is a string unless a switch says otherwise. */
#include "tools/lakesim/access.h"
#include "tools/lakesim/names.h"
#include "tools/lakesim/onelake.h"
#include "tools/lakesim/operations.h"
#include "tools/lakesim/walk.h"

#include <inttypes.h>

#define TICKS_FROM_1601_TO_1970 116444736000000000

static int append_dumped(const char *text, size_t length, void *reply) {
    g_string_append_len(reply, text, length);
    return 0;
}

/* Adds a member to the object that the reply ends in. */
static void show_member(SimRequest *request, const char *name, const char *text) {
    GString *reply = request->reply;
    g_string_append(reply, reply->str[reply->len - 1] == '{' ? "\"" : ",\"");
    g_string_append(g_string_append(reply, name), "\":");
    json_t *value = json_string(text);
    json_dump_callback(value, append_dumped, reply, JSON_ENCODE_ANY);
    json_decref(value);
}

static void begin_entry(SimRequest *request, const char *path, const SimNode *node) {
    g_string_append(request->reply, request->reply->str[request->reply->len - 1] == '[' ? "{" : ",{");
    show_member(request, "name", sim_path_name(path));
    g_string_append_printf(request->reply, ",\"lastModified\":\"%s\",\"%s\":\"%s\"", sim_date(node->modified).text,
                           sim_switch(SIM_NATIVE_JSON_TYPES) ? "eTag" : "etag", node->etag);
}

static void show_filesystem(SimRequest *request, const char *path, const SimNode *node) {
    begin_entry(request, path, node);
    g_string_append_c(request->reply, '}');
}

static void show_path(SimRequest *request, const char *path, const SimNode *node) {
    SimAccess access = sim_access(node);
    begin_entry(request, path, node);
    show_member(request, "owner", access.owner);
    show_member(request, "group", access.group);
    if (sim_parameter_is(request, "getShortcutMetadata", "true") && sim_is_shortcut(path, node))
        g_string_append(request->reply, ",\"isShortcut\":true,\"accountType\":\"ADLS\"");
    const char *quote = sim_switch(SIM_NATIVE_JSON_TYPES) ? "" : "\"";
    if (node->is_directory)
        g_string_append_printf(request->reply, ",\"isDirectory\":%strue%s", quote, quote);
    g_string_append_printf(request->reply,
                           ",\"contentLength\":%s%" PRIu64 "%s,\"creationTime\":\"%" PRId64
                           "\",\"expiryTime\":\"0\",\"permissions\":\"%s\"}",
                           quote, node->size, quote, node->created / 100 + TICKS_FROM_1601_TO_1970, access.permissions);
}

/* Lists `file` alone if it is given. */
static SimFault list(SimRequest *request, const char *key, SimWalk walk, const SimNode *file) {
    walk.token_parameter = "continuation";
    walk.size_parameter = "maxResults";
    g_autofree char *token = NULL;
    g_string_printf(request->reply, "{\"%s\":[", key);
    SimFault fault = SIM_OK;
    if (file)
        walk.show(request, walk.directory, file);
    else
        fault = sim_walk(request, &walk, &token);
    g_string_append_c(request->reply, ']');
    if (sim_settings.onelake && token)
        show_member(request, "ContinuationToken", token);
    else if (sim_settings.onelake)
        g_string_append(request->reply, ",\"ContinuationToken\":null");
    g_string_append_c(request->reply, '}');
    sim_reply_header(request, "Content-Type", "application/json;charset=utf-8");
    sim_reply_header(request, "x-ms-continuation", token);
    return fault;
}

SimFault sim_list_filesystems(SimRequest *request) {
    SimWalk walk = {".", sim_parameter(request, "prefix"), .show = show_filesystem};
    return list(request, sim_settings.onelake ? "fileSystems" : "filesystems", walk, NULL);
}

SimFault sim_list_paths(SimRequest *request) {
    bool recursive = sim_parameter_is(request, "recursive", "true");
    if (!recursive && !sim_parameter_is(request, "recursive", "false"))
        return sim_refuse(request, sim_parameter(request, "recursive") ? SIM_BAD_PARAMETER : SIM_MISSING_PARAMETER,
                          "recursive");
    if (!sim_settings.onelake && sim_path_depth(request->path) > 1)
        return SIM_BAD_URI;
    const char *from = sim_parameter(request, "beginFrom");
    if (from && !recursive && strchr(from, '/'))
        return sim_refuse(request, SIM_BAD_PARAMETER, "beginFrom");

    g_autofree char *directory = NULL;
    g_auto(SimNode) node = {0};
    SimFault fault;
    if ((fault = sim_path_below(request, sim_parameter(request, "directory"), &directory)) ||
        (fault = sim_onelake_check_item(request, directory)) || (fault = sim_store_stat(directory, &node)))
        return fault;
    if (!node.exists)
        return SIM_NO_PATH;
    SimWalk walk = {directory, .from = from, .recursive = recursive, .show = show_path};
    return list(request, "paths", walk, node.is_directory ? NULL : &node);
}
