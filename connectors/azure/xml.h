/* A reply of the Blob API as a tree. */
#pragma once
#include "common/error.h"

typedef struct LgXml LgXml;
struct LgXml {
    char *name;
    char *text; /* NULL if there is none. Decoded where the element says Encoded="true". */
    LgXml *first, *next;
};

/* Fails unless `body` is one whole element named `root`. */
LgXml *lg_xml_parse(const GString *body, const char *root, GError **error);

/* The first child of that name. NULL if there is none, or no `parent`. */
const LgXml *lg_xml_child(const LgXml *parent, const char *name);

/* The text of that child, or NULL. */
const char *lg_xml_text(const LgXml *parent, const char *name);

/* The first element inside that child, or NULL. */
const LgXml *lg_xml_items(const LgXml *parent, const char *name);

/* Frees what lg_xml_parse() gave. */
void lg_xml_free(LgXml *root);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgXml, lg_xml_free)
