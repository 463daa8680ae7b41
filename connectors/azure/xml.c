#include "connectors/azure/xml.h"

#define MAX_DEPTH 32

typedef struct {
    LgXml *open[MAX_DEPTH + 1];
    LgXml **vacancy; /* Where the next element is hung. */
    unsigned depth;
    gboolean encoded;
} Builder;

static void start_element(GMarkupParseContext *context, const char *name, const char **attributes, const char **values,
                          void *data, GError **error) {
    Builder *builder = data;
    if (builder->depth == MAX_DEPTH) {
        g_set_error(error, LG_ERROR, LG_ERROR_FAILED, "nested too deeply");
        return;
    }
    LgXml *element = g_new0(LgXml, 1);
    element->name = g_strdup(name);
    builder->open[++builder->depth] = *builder->vacancy = element;
    builder->vacancy = &element->first;
    builder->encoded = FALSE;
    for (size_t i = 0; attributes[i]; i++)
        builder->encoded |= g_str_equal(attributes[i], "Encoded") && g_str_equal(values[i], "true");
}

static void end_element(GMarkupParseContext *context, const char *name, void *data, GError **error) {
    Builder *builder = data;
    builder->vacancy = &builder->open[builder->depth--]->next;
}

static void take_text(GMarkupParseContext *context, const char *text, size_t length, void *data, GError **error) {
    Builder *builder = data;
    LgXml *element = builder->open[builder->depth];
    if (element && length && !element->text)
        element->text = builder->encoded ? g_uri_unescape_segment(text, text + length, NULL) : g_strndup(text, length);
}

LgXml *lg_xml_parse(const GString *body, const char *root, GError **error) {
    static const GMarkupParser parser = {start_element, end_element, take_text};
    g_autoptr(LgXml) tree = NULL;
    Builder builder = {.vacancy = &tree};
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, &builder, NULL);
    size_t start = strspn(body->str, "\xEF\xBB\xBF"); /* The service sends a byte order mark. */
    if (g_markup_parse_context_parse(context, body->str + start, (gssize)(body->len - start), NULL) &&
        g_markup_parse_context_end_parse(context, NULL) && tree && g_str_equal(tree->name, root))
        return g_steal_pointer(&tree);
    g_set_error(error, LG_ERROR, LG_ERROR_FAILED, "the reply is not the Blob API's <%s>; check the endpoint", root);
    return NULL;
}

const LgXml *lg_xml_child(const LgXml *parent, const char *name) {
    const LgXml *child = parent ? parent->first : NULL;
    while (child && g_ascii_strcasecmp(child->name, name) != 0)
        child = child->next;
    return child;
}

const char *lg_xml_text(const LgXml *parent, const char *name) {
    const LgXml *child = lg_xml_child(parent, name);
    return child ? child->text : NULL;
}

const LgXml *lg_xml_items(const LgXml *parent, const char *name) {
    const LgXml *child = lg_xml_child(parent, name);
    return child ? child->first : NULL;
}

void lg_xml_free(LgXml *element) {
    for (LgXml *next; element; element = next) {
        next = element->next;
        lg_xml_free(element->first);
        g_free(element->name);
        g_free(element->text);
        g_free(element);
    }
}
