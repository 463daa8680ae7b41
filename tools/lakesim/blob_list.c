/* List Containers and List Blobs. */
#include "tools/lakesim/access.h"
#include "tools/lakesim/flat.h"
#include "tools/lakesim/names.h"
#include "tools/lakesim/operations.h"
#include "tools/lakesim/properties.h"
#include "tools/lakesim/walk.h"

#include <inttypes.h>

static bool includes(const SimRequest *request, const char *what) {
    const char *include = sim_parameter(request, "include");
    return include && strstr(include, what);
}

static bool has_delimiter(const SimRequest *request) {
    return sim_parameter_is(request, "delimiter", "/");
}

static bool suits_xml(const char *text) {
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar letter = g_utf8_get_char(text);
        if (letter < ' ' || letter == 0xFFFE || letter == 0xFFFF)
            return false;
    }
    return true;
}

static void show_name(SimRequest *request, const char *name) {
    if (suits_xml(name)) {
        sim_reply_element(request, "Name", name);
        return;
    }
    g_autofree char *encoded = g_uri_escape_string(name, "/", FALSE);
    g_string_append_printf(request->reply, "<Name Encoded=\"true\">%s</Name>", encoded);
}

static void begin_properties(SimRequest *request, const SimNode *node) {
    g_string_append(request->reply, "<Properties>");
    sim_reply_element(request, "Last-Modified", sim_date(node->modified).text);
    sim_reply_element(request, "Etag", node->etag);
}

static void end_properties(SimRequest *request, const char *path, const SimNode *node) {
    g_string_append(request->reply,
                    "<LeaseStatus>unlocked</LeaseStatus><LeaseState>available</LeaseState></Properties>");
    if (!includes(request, "metadata"))
        return;
    g_autoptr(GArray) pairs = sim_metadata(request, path, node);
    g_string_append(request->reply, "<Metadata>");
    for (guint i = 0; i < pairs->len; i++)
        sim_reply_element(request, g_array_index(pairs, SimPair, i).name, g_array_index(pairs, SimPair, i).value);
    g_string_append(request->reply, "</Metadata>");
}

static void show_container(SimRequest *request, const char *path, const SimNode *node) {
    g_string_append(request->reply, "<Container>");
    show_name(request, sim_path_name(path));
    begin_properties(request, node);
    end_properties(request, sim_path_name(path), node);
    g_string_append(request->reply, "</Container>");
}

static void show_blob(SimRequest *request, const char *path, const SimNode *node) {
    bool is_prefix = !sim_settings.flat && node->is_directory && has_delimiter(request);
    g_autofree char *name = g_strconcat(sim_path_name(path), is_prefix ? "/" : "", NULL);
    g_string_append(request->reply, is_prefix ? "<BlobPrefix>" : "<Blob>");
    show_name(request, name);
    begin_properties(request, node);
    sim_reply_element(request, "Creation-Time", sim_date(node->created).text);
    if (includes(request, "permissions")) {
        SimAccess access = sim_access(node);
        sim_reply_element(request, "Owner", access.owner);
        sim_reply_element(request, "Group", access.group);
        sim_reply_element(request, "Permissions", access.permissions);
        sim_reply_element(request, "Acl", access.acl);
    }
    if (!sim_settings.flat)
        sim_reply_element(request, "ResourceType", node->is_directory ? "directory" : "file");
    g_string_append_printf(request->reply, "<Content-Length>%" PRIu64 "</Content-Length>", node->size);
    sim_reply_content_headers(request, node, sim_reply_element);
    sim_reply_element(request, "BlobType", "BlockBlob");
    end_properties(request, path, node);
    g_string_append(request->reply, is_prefix ? "</BlobPrefix>" : "</Blob>");
}

static void show_flat(SimRequest *request, const char *path, const SimNode *node) {
    if (!sim_is_only_prefix(path, node))
        show_blob(request, path, node);
    if (!node->is_directory || !has_delimiter(request) || !sim_has_children(path))
        return;
    g_autofree char *name = g_strconcat(sim_path_name(path), "/", NULL);
    g_string_append(request->reply, "<BlobPrefix>");
    show_name(request, name);
    g_string_append(request->reply, "</BlobPrefix>");
}

/* A walk with no directory gives an empty page. */
static SimFault enumerate(SimRequest *request, SimWalk walk, const char *element) {
    sim_reply_xml(request);
    g_string_append_printf(request->reply, "<EnumerationResults ServiceEndpoint=\"%s/\"", sim_settings.urls[SIM_BLOB]);
    if (request->filesystem) {
        g_autofree char *name = g_markup_escape_text(request->filesystem, -1);
        g_string_append_printf(request->reply, " ContainerName=\"%s\"", name);
    }
    g_string_append_c(request->reply, '>');
    static const char *const echoed[] = {"Prefix", "Marker", "MaxResults", "Delimiter"};
    for (size_t i = 0; i < G_N_ELEMENTS(echoed); i++)
        if (sim_parameter(request, echoed[i]))
            sim_reply_element(request, echoed[i], sim_parameter(request, echoed[i]));

    walk.token_parameter = "marker";
    walk.size_parameter = "maxresults";
    g_autofree char *token = NULL;
    g_string_append_printf(request->reply, "<%s>", element);
    SimFault fault = walk.directory ? sim_walk(request, &walk, &token) : SIM_OK;
    g_string_append_printf(request->reply, "</%s>", element);
    sim_reply_element(request, "NextMarker", token);
    g_string_append(request->reply, "</EnumerationResults>");
    return fault;
}

SimFault sim_list_containers(SimRequest *request) {
    return enumerate(request, (SimWalk){".", sim_parameter(request, "prefix"), .show = show_container}, "Containers");
}

SimFault sim_list_blobs(SimRequest *request) {
    const char *delimiter = sim_parameter(request, "delimiter");
    if (delimiter && *delimiter && !has_delimiter(request))
        return sim_refuse(request, SIM_BAD_PARAMETER, "delimiter");
    if (sim_settings.flat && includes(request, "permissions"))
        return sim_refuse(request, SIM_BAD_PARAMETER, "include");
    const char *prefix = sim_parameter(request, "prefix");
    g_autofree char *whole = g_strconcat(request->path, "/", prefix, NULL);
    char *slash = strrchr(whole, '/');
    *slash = '\0';

    /* A prefix is compared with stored names, so one that cleaning would change matches none. */
    g_autofree char *directory = NULL;
    bool can_match = sim_path_clean(whole, &directory) == SIM_OK && g_str_equal(directory, whole);
    SimWalk walk = {can_match ? directory : NULL, slash + 1, .recursive = !has_delimiter(request),
                    .show = sim_settings.flat ? show_flat : show_blob};
    return enumerate(request, walk, "Blobs");
}
