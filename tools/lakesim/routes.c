#include "tools/lakesim/routes.h"

#include "tools/lakesim/auth.h"
#include "tools/lakesim/body.h"
#include "tools/lakesim/conditions.h"
#include "tools/lakesim/flat.h"
#include "tools/lakesim/mishap.h"
#include "tools/lakesim/names.h"
#include "tools/lakesim/onelake.h"
#include "tools/lakesim/operations.h"

/* What a route's URL names. */
enum { ACCOUNT = 1, FILESYSTEM = 2, PATH = 4, INSIDE = FILESYSTEM | PATH, ANYWHERE = ACCOUNT | INSIDE };

/* What is done around a route's operation. */
enum {
    OPEN = 1,    /* Lock the store and open the node. */
    EXISTS = 2,  /* It must be there. */
    IF_READ = 4, /* Check the conditions, for each SimPurpose. */
    IF_CHANGE = 8,
    IF_CREATE = 16,
    WRITE = 32,   /* OneLake must allow it. */
    VERSION = 64, /* Reply with the node's ETag and time. */
    NEW_FILESYSTEM = 128,

    READS = OPEN | EXISTS | IF_READ | VERSION,
    REMOVES = OPEN | EXISTS | IF_CHANGE | WRITE,
    CHANGES = REMOVES | VERSION,
    CREATES = OPEN | IF_CREATE | WRITE | VERSION,
    FOUNDS = OPEN | WRITE | VERSION | NEW_FILESYSTEM,
};

struct SimRoute {
    const char *name;
    SimApi api;
    int level;
    const char *method;
    const char *selector; /* The values of the selecting parameters, or a header that must be there. */
    unsigned status;
    int steps;
    SimOperation *run, *expect;
};

/* clang-format off */
static const SimRoute storage_routes[] = {
    {"get_account",       SIM_BLOB, ANYWHERE,   "GET",    "account properties", 200, 0,       sim_get_account},
    {"get_account",       SIM_BLOB, ANYWHERE,   "HEAD",   "account properties", 200, 0,       sim_get_account},
    {"list_containers",   SIM_BLOB, ACCOUNT,    "GET",    "list",               200, 0,       sim_list_containers},
    {"create_container",  SIM_BLOB, FILESYSTEM, "PUT",    "container",          201, FOUNDS,  sim_create_filesystem},
    {"get_container",     SIM_BLOB, FILESYSTEM, "GET",    "container",          200, READS,   sim_get_filesystem},
    {"get_container",     SIM_BLOB, FILESYSTEM, "HEAD",   "container",          200, READS,   sim_get_filesystem},
    {"set_metadata",      SIM_BLOB, FILESYSTEM, "PUT",    "container metadata", 200, CHANGES, sim_set_metadata},
    {"delete_container",  SIM_BLOB, FILESYSTEM, "DELETE", "container",          202, REMOVES, sim_delete_filesystem},
    {"list_blobs",        SIM_BLOB, FILESYSTEM, "GET",    "container list",     200, 0,       sim_list_blobs},
    {"read",              SIM_BOTH, PATH,       "GET",    "",                   200, READS,   sim_read},
    {"get_properties",    SIM_BOTH, INSIDE,     "HEAD",   "",                   200, READS,   sim_get_properties},
    {"get_metadata",      SIM_BLOB, PATH,       "GET",    "metadata",           200, READS,   sim_get_metadata},
    {"get_metadata",      SIM_BLOB, PATH,       "HEAD",   "metadata",           200, READS,   sim_get_metadata},
    {"set_metadata",      SIM_BLOB, PATH,       "PUT",    "metadata",           200, CHANGES, sim_set_metadata},
    {"set_properties",    SIM_BLOB, PATH,       "PUT",    "properties",         200, CHANGES, sim_set_content_headers},
    {"put_block",         SIM_BLOB, PATH,       "PUT",    "block",              201, OPEN | WRITE, sim_put_block, sim_expect_block},
    {"put_block_list",    SIM_BLOB, PATH,       "PUT",    "blocklist",          201, CREATES, sim_put_block_list, sim_body_to_memory},
    {"get_block_list",    SIM_BLOB, PATH,       "GET",    "blocklist",          200, OPEN | VERSION, sim_get_block_list},
    {"copy_blob",         SIM_BLOB, PATH,       "PUT",    "x-ms-copy-source",   202, CREATES, sim_copy_blob},
    {"put_blob",          SIM_BLOB, PATH,       "PUT",    "",                   201, CREATES, sim_put_blob, sim_expect_blob},
    {"delete_blob",       SIM_BLOB, PATH,       "DELETE", "",                   202, REMOVES, sim_delete_blob},

    {"get_account",       SIM_BOTH, ACCOUNT,    "HEAD",   "",                   200, 0,       sim_get_account},
    {"list_filesystems",  SIM_DFS,  ACCOUNT,    "GET",    "account",            200, 0,       sim_list_filesystems},
    {"create_filesystem", SIM_DFS,  FILESYSTEM, "PUT",    "filesystem",         201, FOUNDS,  sim_create_filesystem},
    {"get_filesystem",    SIM_DFS,  FILESYSTEM, "HEAD",   "filesystem",         200, READS,   sim_get_filesystem},
    {"set_properties",    SIM_DFS,  FILESYSTEM, "PATCH",  "filesystem",         200, CHANGES, sim_set_metadata},
    {"delete_filesystem", SIM_DFS,  FILESYSTEM, "DELETE", "filesystem",         202, REMOVES, sim_delete_filesystem},
    {"list_paths",        SIM_DFS,  INSIDE,     "GET",    "filesystem",         200, 0,       sim_list_paths},
    {"get_properties",    SIM_DFS,  INSIDE,     "HEAD",   "getStatus",          200, READS,   sim_get_status},
    {"get_access",        SIM_DFS,  INSIDE,     "HEAD",   "getAccessControl",   200, READS,   sim_get_access},
    {"set_access",        SIM_DFS,  INSIDE,     "PATCH",  "setAccessControl",   200, CHANGES, sim_set_access},
    {"set_properties",    SIM_DFS,  PATH,       "PATCH",  "setProperties",      200, CHANGES, sim_set_properties},
    {"rename",            SIM_DFS,  PATH,       "PUT",    "x-ms-rename-source", 201, OPEN | WRITE, sim_rename},
    {"create_file",       SIM_DFS,  PATH,       "PUT",    "file",               201, CREATES, sim_create_file},
    {"create_directory",  SIM_DFS,  PATH,       "PUT",    "directory",          201, CREATES, sim_create_directory},
    {"append",            SIM_DFS,  PATH,       "PATCH",  "append",             202, OPEN | EXISTS | WRITE, sim_append, sim_expect_append},
    {"flush",             SIM_DFS,  PATH,       "PATCH",  "flush",              200, CHANGES, sim_flush},
    {"delete_path",       SIM_DFS,  PATH,       "DELETE", "",                   200, REMOVES, sim_delete_path},
};

/* These are selected by how the URL's path ends, and need no credential. */
static const SimRoute own_routes[] = {
    {"token",     SIM_DFS, 0, "POST", "/oauth2/v2.0/token", 200, 0, sim_issue_token, sim_body_to_memory},
    {"token",     SIM_DFS, 0, "GET",  "/metadata/identity/oauth2/token", 200, 0, sim_issue_host_token},
    {"stats",     SIM_DFS, 0, "GET",  "/_sim/stats",        200, 0, sim_show_stats},
    {"reset",     SIM_DFS, 0, "POST", "/_sim/reset",        200, 0, sim_reset_stats},
    {"switches",  SIM_DFS, 0, "POST", "/_sim/switches",     200, 0, sim_set_switches},
    {"endpoints", SIM_DFS, 0, "GET",  "/_sim/endpoints",    200, 0, sim_show_endpoints},
};
/* clang-format on */

bool sim_is_admin(const SimRequest *request) {
    return g_str_has_prefix(request->raw_path, "/_sim/");
}

const char *sim_operation_name(const SimRequest *request) {
    return request->route ? request->route->name : "unknown";
}

bool sim_is_operation(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(storage_routes); i++)
        if (g_str_equal(storage_routes[i].name, name))
            return true;
    return g_str_equal(name, "token");
}

/* A plain GET, HEAD or DELETE is the same in both APIs. It counts as DFS if it accepts JSON, as that SDK's do. */
static SimApi guess_api(const SimRequest *request) {
    if (sim_parameter(request, "comp") || sim_parameter(request, "restype") || sim_header(request, "x-ms-blob-type") ||
        sim_header(request, "x-ms-copy-source"))
        return SIM_BLOB;
    bool dfs = sim_parameter(request, "resource") || sim_parameter(request, "action") ||
               sim_parameter(request, "recursive") || sim_header(request, "x-ms-rename-source") ||
               (!sim_settings.flat && g_strcmp0(sim_header(request, "Accept"), "application/json") == 0);
    return dfs ? SIM_DFS : SIM_BLOB;
}

static const SimRoute *find_own_route(const SimRequest *request) {
    for (const SimRoute *route = own_routes; route < own_routes + G_N_ELEMENTS(own_routes); route++)
        if (g_str_equal(request->method, route->method) && g_str_has_suffix(request->raw_path, route->selector) &&
            sim_is_admin(request) == g_str_has_prefix(route->selector, "/_sim/"))
            return route;
    return NULL;
}

/* Takes both APIs' parameters, so that one API's endpoint refuses the other's calls. */
static char *selector_of(const SimRequest *request) {
    static const char *const parameters[] = {"restype", "comp", "resource", "action"};
    GString *selector = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(parameters); i++)
        if (sim_parameter(request, parameters[i]))
            g_string_append_printf(selector, "%s%s", selector->len ? " " : "", sim_parameter(request, parameters[i]));
    return g_string_free(selector, FALSE);
}

static SimFault find_storage_route(SimRequest *request) {
    const char *method = request->method, *override = sim_header(request, "X-Http-Method-Override");
    if (override && g_str_equal(method, "PUT"))
        method = override;
    int level = 1 << MIN(sim_path_depth(request->path), 2);
    g_autofree char *selector = selector_of(request);
    SimFault fault = SIM_BAD_VERB;
    for (const SimRoute *route = storage_routes; route < storage_routes + G_N_ELEMENTS(storage_routes); route++) {
        if ((route->api != SIM_BOTH && route->api != request->api) || !g_str_equal(route->method, method))
            continue;
        bool by_header = g_str_has_prefix(route->selector, "x-ms-");
        if ((route->level & level) &&
            (by_header ? sim_header(request, route->selector) != NULL : g_str_equal(route->selector, selector))) {
            request->route = route;
            return SIM_OK;
        }
        fault = *selector ? SIM_BAD_PARAMETER : SIM_MISSING_PARAMETER;
    }
    return sim_refuse(request, fault, "lakesim has no such operation at this endpoint");
}

static SimFault check_place(SimRequest *request) {
    int steps = request->route->steps;
    if (!request->filesystem)
        return SIM_OK;
    if (!(steps & NEW_FILESYSTEM) && !sim_store_is_directory(request->filesystem))
        return SIM_NO_FILESYSTEM;
    if (sim_settings.onelake && request->route->run == sim_get_properties && sim_path_depth(request->path) > 1 &&
        g_str_has_suffix(request->raw_path, "/"))
        return sim_refuse(request, SIM_BAD_SIGNATURE, "OneLake refuses a trailing slash here.");
    bool makes_item = steps & WRITE && sim_path_depth(request->path) == 2;
    SimFault fault = makes_item ? SIM_OK : sim_onelake_check_item(request, request->path);
    return fault || !(steps & WRITE) ? fault : sim_onelake_check_writable(request, request->path);
}

static SimFault open_node(SimRequest *request) {
    int steps = request->route->steps;
    SimFault fault = sim_store_open(request->path, &request->node);
    if (fault)
        return fault;
    if (sim_is_only_prefix(request->path, &request->node))
        request->node.exists = false;
    if (steps & EXISTS && !request->node.exists)
        return SIM_NO_PATH;
    if (!(steps & (IF_READ | IF_CHANGE | IF_CREATE)))
        return SIM_OK;
    return sim_check_conditions(request, &request->node,
                                steps & IF_READ     ? SIM_TO_READ
                                : steps & IF_CHANGE ? SIM_TO_CHANGE
                                                    : SIM_TO_CREATE);
}

static SimFault perform(SimRequest *request, SimOperation *operation) {
    int steps = request->route->steps;
    if (!(steps & OPEN))
        return operation(request);
    sim_store_lock();
    SimFault fault = open_node(request);
    if (steps & IF_READ) { /* The open node is a snapshot. */
        sim_store_unlock();
        return fault ? fault : operation(request);
    }
    if (!fault)
        fault = operation(request);
    sim_store_unlock();
    return fault;
}

static SimFault admit(SimRequest *request) {
    SimFault fault = sim_path_from_url(request->raw_path, false, &request->path);
    if (fault)
        return fault;
    if (sim_path_depth(request->path) > 0)
        request->filesystem = g_strndup(request->path, strcspn(request->path, "/"));
    if ((fault = find_storage_route(request)) || (fault = sim_mishap_choose(request)) ||
        (fault = sim_authenticate(request)) || (fault = sim_refusal(request)))
        return fault;
    if (sim_settings.flat && request->api == SIM_DFS)
        return SIM_NO_NAMESPACE;
    if (sim_header(request, "x-ms-lease-id") || sim_header(request, "x-ms-proposed-lease-id"))
        return sim_refuse(request, SIM_UNSUPPORTED_HEADER, "lakesim has no leases");
    /* OneLake hands a plain HEAD to its Blob service, whichever host was asked. */
    if (sim_settings.onelake && request->route->run == sim_get_properties)
        request->api = SIM_BLOB;
    return check_place(request);
}

SimFault sim_begin(SimRequest *request) {
    request->route = find_own_route(request);
    if (request->route)
        request->api = request->route->api;
    else if (request->api == SIM_BOTH)
        request->api = guess_api(request);
    SimFault fault = request->fault;
    if (!fault && !request->route)
        fault = admit(request);
    else if (!fault)
        fault = sim_mishap_choose(request);
    return fault || !request->route->expect ? fault : perform(request, request->route->expect);
}

static void drop_body(SimRequest *request) {
    request->reply_file = (SimExtent){0};
    g_string_truncate(request->reply, 0);
    for (guint i = request->reply_headers->len; i-- > 0;) {
        const char *name = g_array_index(request->reply_headers, SimPair, i).name;
        if (g_str_equal(name, "Content-Type") || g_str_equal(name, "Content-MD5"))
            g_array_remove_index(request->reply_headers, i);
    }
}

static void reply_fault(SimRequest *request, const char *id) {
    SimFaultText text = sim_fault_text(request->fault, request->api);
    if (request->fault == SIM_NO_PATH && g_str_equal(request->method, "HEAD") && sim_switch(SIM_HEAD_BLOB_NOT_FOUND))
        text = sim_fault_text(request->fault, SIM_BLOB);
    request->status = text.status;
    drop_body(request);
    sim_reply_header(request, "x-ms-error-code", text.code);
    if (text.status == 401)
        sim_reply_header(request, "WWW-Authenticate", "Bearer resource_id=https://storage.azure.com");
    if (text.status == 304 || g_str_equal(request->method, "HEAD"))
        return;

    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%FT%T.%f0Z");
    bool own_element = request->api == SIM_BLOB && (text.status == 401 || text.status == 403);
    g_autofree char *aside =
        request->detail && !own_element ? g_strconcat(" (", request->detail, ")", NULL) : g_strdup("");
    g_autofree char *message = g_strdup_printf("%s%s\nRequestId:%s\nTime:%s", text.message, aside, id, time);
    if (request->api == SIM_DFS) {
        sim_reply_json(request, json_pack("{s{ss ss}}", "error", "code", text.code, "message", message));
        return;
    }
    sim_reply_xml(request);
    g_string_append(request->reply, "<Error>");
    sim_reply_element(request, "Code", text.code);
    sim_reply_element(request, "Message", message);
    if (own_element && request->detail)
        sim_reply_element(request, "AuthenticationErrorDetail", request->detail);
    g_string_append(request->reply, "</Error>");
}

void sim_finish(SimRequest *request) {
    if (!request->fault)
        request->fault = sim_body_check(request);
    if (!request->fault) {
        request->status = request->route->status;
        request->fault = perform(request, request->route->run);
    }
    g_autofree char *id = g_uuid_string_random();
    if (request->fault)
        reply_fault(request, id);
    else if (request->route->steps & VERSION && request->node.exists)
        sim_reply_version(request, &request->node);
    sim_onelake_reply_rejected(request);
    sim_reply_header(request, "Server", request->api == SIM_DFS ? "Windows-Azure-HDFS/1.0" : "Windows-Azure-Blob/1.0");
    sim_reply_header(request, "Date", sim_date(sim_now() * 1000).text);
    sim_reply_header(request, "x-ms-request-id", id);
    sim_reply_header(request, "x-ms-client-request-id", sim_header(request, "x-ms-client-request-id"));
    sim_reply_header(request, "x-ms-version", sim_header(request, "x-ms-version"));
}
