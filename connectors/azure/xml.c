#include "connectors/azure/xml.h"

enum { MAX_DEPTH = 32, ELEMENTS_PER_BLOCK = 256, TEXT_BLOCK = 8192 };

/* A page of a listing has some 100,000 elements, so they are allocated in blocks. */
typedef struct {
    LgXml root;
    GPtrArray *blocks; /* Of LgXml. */
    GStringChunk *texts;
} Tree;

typedef struct {
    Tree *tree;
    size_t n_elements;
    LgXml *open[MAX_DEPTH + 1];
    LgXml **vacancy; /* Where the next element is hung. */
    unsigned depth;
    gboolean encoded;
} Builder;

static LgXml *new_element(Builder *builder) {
    GPtrArray *blocks = builder->tree->blocks;
    size_t index = builder->n_elements++ % ELEMENTS_PER_BLOCK;
    if (!index)
        g_ptr_array_add(blocks, g_new0(LgXml, ELEMENTS_PER_BLOCK));
    return (LgXml *)blocks->pdata[blocks->len - 1] + index;
}

static void start_element(GMarkupParseContext *context, const char *name, const char **attributes, const char **values,
                          void *data, GError **error) {
    Builder *builder = data;
    if (builder->depth == MAX_DEPTH) {
        g_set_error(error, LG_ERROR, LG_ERROR_FAILED, "nested too deeply");
        return;
    }
    LgXml *element = new_element(builder);
    element->name = g_string_chunk_insert(builder->tree->texts, name);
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
    if (!element || !length || element->text)
        return;
    g_autofree char *decoded = builder->encoded ? g_uri_unescape_segment(text, text + length, NULL) : NULL;
    if (decoded)
        element->text = g_string_chunk_insert(builder->tree->texts, decoded);
    else if (!builder->encoded)
        element->text = g_string_chunk_insert_len(builder->tree->texts, text, (gssize)length);
}

LgXml *lg_xml_parse(const GString *body, const char *root, GError **error) {
    static const GMarkupParser parser = {start_element, end_element, take_text};
    Tree *tree = g_new(Tree, 1);
    *tree = (Tree){.blocks = g_ptr_array_new_with_free_func(g_free), .texts = g_string_chunk_new(TEXT_BLOCK)};
    LgXml *top = NULL;
    Builder builder = {.tree = tree, .vacancy = &top};
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, &builder, NULL);
    size_t start = strspn(body->str, "\xEF\xBB\xBF"); /* The service sends a byte order mark. */
    if (g_markup_parse_context_parse(context, body->str + start, (gssize)(body->len - start), NULL) &&
        g_markup_parse_context_end_parse(context, NULL) && top && g_str_equal(top->name, root)) {
        tree->root = *top;
        return &tree->root;
    }
    lg_xml_free(&tree->root);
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

void lg_xml_free(LgXml *root) {
    Tree *tree = (Tree *)root;
    g_ptr_array_unref(tree->blocks);
    g_string_chunk_free(tree->texts);
    g_free(tree);
}
