#pragma once
#include "connectors/store.h"

/* What a listing says of the folders below its own. */
typedef struct {
    bool cut;        /* It stopped before the end. */
    bool exhaustive; /* It looks into every folder, so one in which it shows nothing is empty. */
} LgCoverage;

/* Sorts the objects of a listing of `path`, in the service's order, into the table that lg_store_survey() gives. */
GHashTable *lg_lake_group_by_folder(const char *path, const GPtrArray *objects, LgCoverage coverage);
