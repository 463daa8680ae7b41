/* Inside the Azure connector: the request behind listings, which the test for a namespace borrows. */
#pragma once
#include "connectors/azure/call.h"

/* List Blobs for the names below `path`, which lies in a filesystem or is one. */
LgCall *lg_lake_list_blobs(LgLake *lake, const char *path);
