#include "tools/lakesim/request.h"

#include "tools/lakesim/body.h"

#include <time.h>

#define HTTP_DATE "%a, %d %b %Y %H:%M:%S GMT"

static void clear_pair(gpointer data) {
    SimPair *pair = data;
    g_free(pair->name);
    g_free(pair->value);
}

GArray *sim_pairs_new(void) {
    GArray *pairs = g_array_sized_new(FALSE, FALSE, sizeof(SimPair), 16);
    g_array_set_clear_func(pairs, clear_pair);
    return pairs;
}

void sim_pairs_add(GArray *pairs, const char *name, const char *value) {
    SimPair pair = {g_strdup(name), g_strdup(value)};
    g_array_append_val(pairs, pair);
}

bool sim_pairs_parse(GArray *pairs, const char *encoded) {
    g_auto(GStrv) parts = g_strsplit(encoded, "&", -1);
    for (char **part = parts; *part; part++) {
        if (!**part)
            continue;
        char *equals = strchrnul(g_strdelimit(*part, "+", ' '), '=');
        g_autofree char *name = g_uri_unescape_segment(*part, equals, NULL);
        g_autofree char *value = g_uri_unescape_string(*equals ? equals + 1 : "", NULL);
        if (!name || !value || !g_utf8_validate(name, -1, NULL) || !g_utf8_validate(value, -1, NULL))
            return false;
        sim_pairs_add(pairs, name, value);
    }
    return true;
}

const char *sim_pairs_find(const GArray *pairs, const char *name) {
    for (guint i = 0; i < pairs->len; i++)
        if (g_ascii_strcasecmp(g_array_index(pairs, SimPair, i).name, name) == 0)
            return g_array_index(pairs, SimPair, i).value;
    return NULL;
}

SimRequest *sim_request_new(const char *target) {
    SimRequest *request = g_new0(SimRequest, 1);
    const char *question = strchrnul(target, '?');
    request->raw_path = g_strndup(target, question - target);
    request->query = sim_pairs_new();
    request->headers = sim_pairs_new();
    request->reply_headers = sim_pairs_new();
    request->reply = g_string_new(NULL);
    if (*target != '/' || !sim_pairs_parse(request->query, *question ? question + 1 : ""))
        request->fault = SIM_BAD_URI;
    return request;
}

void sim_request_free(SimRequest *request) {
    g_free(request->raw_path);
    g_array_unref(request->query);
    g_array_unref(request->headers);
    g_free(request->filesystem);
    g_free(request->path);
    g_clear_pointer(&request->body, sim_body_free);
    sim_node_clear(&request->node);
    g_free(request->detail);
    g_array_unref(request->reply_headers);
    g_string_free(request->reply, TRUE);
    g_free(request);
}

const char *sim_header(const SimRequest *request, const char *name) {
    return sim_pairs_find(request->headers, name);
}

const char *sim_parameter(const SimRequest *request, const char *name) {
    return sim_pairs_find(request->query, name);
}

bool sim_parameter_is(const SimRequest *request, const char *name, const char *value) {
    const char *given = sim_parameter(request, name);
    return given && g_ascii_strcasecmp(given, value) == 0;
}

SimFault sim_refuse(SimRequest *request, SimFault fault, const char *detail) {
    g_free(request->detail);
    request->detail = g_utf8_make_valid(detail, -1);
    return fault;
}

void sim_reply_header(SimRequest *request, const char *name, const char *value) {
    if (value && *value)
        sim_pairs_add(request->reply_headers, name, value);
}

void sim_reply_version(SimRequest *request, const SimNode *node) {
    g_autofree char *quoted = g_strconcat("\"", node->etag, "\"", NULL);
    sim_reply_header(request, "ETag", quoted);
    sim_reply_header(request, "Last-Modified", sim_date(node->modified).text);
}

void sim_reply_json(SimRequest *request, json_t *json) {
    g_autofree char *text = json_dumps(json, JSON_COMPACT);
    json_decref(json);
    sim_reply_header(request, "Content-Type", "application/json;charset=utf-8");
    g_string_assign(request->reply, text ? text : "null");
}

void sim_reply_xml(SimRequest *request) {
    sim_reply_header(request, "Content-Type", "application/xml");
    g_string_assign(request->reply, "\xEF\xBB\xBF<?xml version=\"1.0\" encoding=\"utf-8\"?>");
}

void sim_reply_element(SimRequest *request, const char *name, const char *text) {
    GString *xml = request->reply;
    g_string_append(g_string_append_c(xml, '<'), name);
    if (!text) {
        g_string_append(xml, " />");
        return;
    }
    g_autofree char *escaped = strpbrk(text, "&<>") ? g_markup_escape_text(text, -1) : NULL;
    g_string_append(g_string_append_c(xml, '>'), escaped ? escaped : text);
    g_string_append_c(g_string_append(g_string_append(xml, "</"), name), '>');
}

SimDate sim_date(int64_t nanoseconds) {
    time_t seconds = nanoseconds / 1000000000;
    struct tm fields;
    SimDate date;
    strftime(date.text, sizeof date.text, HTTP_DATE, gmtime_r(&seconds, &fields));
    return date;
}

bool sim_parse_date(const char *text, int64_t *seconds) {
    struct tm fields = {0};
    const char *end = strptime(text, HTTP_DATE, &fields);
    *seconds = timegm(&fields);
    return end && !*end;
}

gssize sim_base64_length(const char *base64) {
    size_t digits = strspn(base64, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+/");
    size_t padding = strspn(base64 + digits, "=");
    return base64[digits + padding] || padding > 2 || (digits + padding) % 4 ? -1 : (gssize)(digits * 3 / 4);
}

char *sim_base64_text(const char *base64) {
    if (sim_base64_length(base64) < 0)
        return NULL;
    gsize length;
    g_autofree guchar *bytes = g_base64_decode(base64, &length);
    return g_strndup((char *)bytes, length);
}
