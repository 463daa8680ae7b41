/* Metadata and content headers, between a request, a node's attributes and a reply. */
#pragma once
#include "tools/lakesim/request.h"

/* Replaces the metadata with the request's: x-ms-meta-* in the Blob API, x-ms-properties in the DFS API. */
SimFault sim_take_metadata(SimRequest *request, GHashTable *attributes);

/* Takes Content-Type and its kin. Those not sent are cleared in the Blob API; DFS clears only the MD5. */
void sim_take_content_headers(const SimRequest *request, GHashTable *attributes);

/* Everything that a new file or directory gets from the request. */
SimFault sim_take_attributes(SimRequest *request, bool is_directory, GHashTable **attributes);

/* The node's metadata as SimPairs sorted by name, with the mark that the Blob API puts on directories. */
GArray *sim_metadata(const SimRequest *request, const char *path, const SimNode *node);

void sim_reply_metadata(SimRequest *request);

/* As headers, or as the elements of a listing. */
void sim_reply_content_headers(SimRequest *request, const SimNode *node,
                               void (*add)(SimRequest *, const char *, const char *));

/* Gives a copy its source's content headers, and its metadata too unless the copy has some of its own. */
void sim_copy_properties(const SimNode *source, GHashTable *attributes);
