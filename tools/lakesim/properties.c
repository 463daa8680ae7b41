#include "tools/lakesim/properties.h"

#include "tools/lakesim/access.h"
#include "tools/lakesim/names.h"

#define META "x-ms-meta-"
#define METADATA_LIMIT 8192

static const char *const content_headers[] = {"Content-Type", "Content-Encoding", "Content-Language",
                                              "Content-MD5",  "Cache-Control",    "Content-Disposition"};

static gboolean is_metadata(gpointer name, gpointer value, gpointer unused) {
    return g_ascii_strncasecmp(name, META, strlen(META)) == 0;
}

static bool is_valid(const SimPair *pair) {
    for (const char *at = pair->value; *at; at++)
        if (!g_ascii_isprint(*at))
            return false;
    return pair->name[0] && !g_ascii_isdigit(pair->name[0]) &&
           !pair->name[strspn(pair->name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_")];
}

static bool parse_properties(const char *header, GArray *pairs) {
    g_auto(GStrv) items = g_strsplit(header ? header : "", ",", -1);
    for (char **item = items; *item; item++) {
        char *equals = strchr(g_strstrip(*item), '=');
        g_autofree char *value = equals ? sim_base64_text(equals + 1) : NULL;
        if (!value)
            return false;
        *equals = '\0';
        sim_pairs_add(pairs, *item, value);
    }
    return true;
}

SimFault sim_take_metadata(SimRequest *request, GHashTable *attributes) {
    g_autoptr(GArray) pairs = sim_pairs_new();
    if (request->api == SIM_DFS && !parse_properties(sim_header(request, "x-ms-properties"), pairs))
        return sim_refuse(request, SIM_BAD_HEADER, "x-ms-properties");
    for (guint i = 0; request->api == SIM_BLOB && i < request->headers->len; i++) {
        SimPair header = g_array_index(request->headers, SimPair, i);
        if (is_metadata(header.name, NULL, NULL))
            sim_pairs_add(pairs, header.name + strlen(META), header.value);
    }

    g_hash_table_foreach_remove(attributes, is_metadata, NULL);
    size_t size = 0;
    for (guint i = 0; i < pairs->len; i++) {
        const SimPair *pair = &g_array_index(pairs, SimPair, i);
        if (!is_valid(pair) || sim_pairs_find(pairs, pair->name) != pair->value)
            return sim_refuse(request, SIM_BAD_METADATA, pair->name);
        if ((size += strlen(pair->name) + strlen(pair->value)) > METADATA_LIMIT)
            return SIM_METADATA_TOO_LARGE;
        g_hash_table_insert(attributes, g_strconcat(META, pair->name, NULL), g_strdup(pair->value));
    }
    return SIM_OK;
}

void sim_take_content_headers(const SimRequest *request, GHashTable *attributes) {
    for (size_t i = 0; i < G_N_ELEMENTS(content_headers); i++) {
        const char *name = content_headers[i];
        g_autofree char *header = g_strconcat(request->api == SIM_BLOB ? "x-ms-blob-" : "x-ms-", name, NULL);
        const char *value = sim_header(request, header);
        if (!value && sim_header(request, "x-ms-blob-type"))
            value = sim_header(request, name); /* Only in Put Blob is the body the content. */
        if (value || request->api == SIM_BLOB || g_str_equal(name, "Content-MD5"))
            sim_attributes_set(attributes, name, value);
    }
}

SimFault sim_take_attributes(SimRequest *request, bool is_directory, GHashTable **attributes) {
    *attributes = sim_attributes_new();
    sim_attributes_set(*attributes, SIM_WRITER, request->api == SIM_DFS ? "dfs" : "blob");
    sim_take_content_headers(request, *attributes);
    SimFault fault = sim_take_metadata(request, *attributes);
    return fault ? fault : sim_take_first_access(request, is_directory, *attributes);
}

static int compare_pairs(gconstpointer left, gconstpointer right) {
    return strcmp(((const SimPair *)left)->name, ((const SimPair *)right)->name);
}

GArray *sim_metadata(const SimRequest *request, const char *path, const SimNode *node) {
    GArray *pairs = sim_pairs_new();
    GHashTableIter each;
    g_hash_table_iter_init(&each, node->attributes);
    for (void *name, *value; g_hash_table_iter_next(&each, &name, &value);)
        if (is_metadata(name, NULL, NULL))
            sim_pairs_add(pairs, (char *)name + strlen(META), value);
    if (request->api == SIM_BLOB && node->is_directory && sim_path_depth(path) > 1 &&
        !sim_pairs_find(pairs, "hdi_isfolder"))
        sim_pairs_add(pairs, "hdi_isfolder", "true");
    g_array_sort(pairs, compare_pairs);
    return pairs;
}

void sim_reply_metadata(SimRequest *request) {
    g_autoptr(GArray) pairs = sim_metadata(request, request->path, &request->node);
    g_autoptr(GString) properties = g_string_new(NULL);
    for (guint i = 0; i < pairs->len; i++) {
        SimPair pair = g_array_index(pairs, SimPair, i);
        if (request->api == SIM_BLOB) {
            g_autofree char *header = g_strconcat(META, pair.name, NULL);
            sim_reply_header(request, header, pair.value);
        } else {
            g_autofree char *encoded = g_base64_encode((const guchar *)pair.value, strlen(pair.value));
            g_string_append_printf(properties, "%s%s=%s", i ? "," : "", pair.name, encoded);
        }
    }
    sim_reply_header(request, "x-ms-properties", properties->str);
}

void sim_reply_content_headers(SimRequest *request, const SimNode *node,
                               void (*add)(SimRequest *, const char *, const char *)) {
    for (size_t i = 0; i < G_N_ELEMENTS(content_headers); i++) {
        const char *value = sim_node_attribute(node, content_headers[i]);
        add(request, content_headers[i], value || i > 0 ? value : "application/octet-stream");
    }
}

void sim_copy_properties(const SimNode *source, GHashTable *attributes) {
    for (size_t i = 0; i < G_N_ELEMENTS(content_headers); i++)
        sim_attributes_set(attributes, content_headers[i], sim_node_attribute(source, content_headers[i]));
    if (g_hash_table_find(attributes, is_metadata, NULL))
        return;
    GHashTableIter each;
    g_hash_table_iter_init(&each, source->attributes);
    for (void *name, *value; g_hash_table_iter_next(&each, &name, &value);)
        if (is_metadata(name, NULL, NULL))
            sim_attributes_set(attributes, name, value);
}
