/* A source: the files that this run takes from its path, and the reader that is open on them. */
#pragma once
#include <stdio.h>

#include "mapping/endpoints/delta/snapshot.h"
#include "mapping/endpoints/source_listing.h"
#include "mapping/publish/publication.h"

/* Where all of a source's rows stream to, which tells how long its slices should be. */
typedef enum {
    LG_ROWS_OTHER,
    LG_ROWS_GROUPED, /* An aggregate or a distinct. */
    LG_ROWS_PRINTED, /* Text files. */
} LgRowsUse;

typedef struct {
    LgReadRequest request;  /* Its `inputs` are the files. There are none if nothing is new or all were skipped. */
    uint64_t n_bytes;       /* Of all of them. */
    const LgFormat *format; /* NULL if there was no file to tell it. */
    LgReader *reader;       /* Without files it has no fields and no slices. NULL if the format is binary. */
    LgListing *listing;
    LgDeltaSnapshot *table; /* NULL unless it is a Delta table. The inputs are then its data files. */
    GArray *tests;          /* Owned. What the reader was last told of the rows that are wanted. */

    /* Private. */
    LgSession *session;
    LgRowsUse use;
    GPtrArray *taken;   /* LgInput: the inputs and the skipped files. */
    GPtrArray *reasons; /* Why each of those was skipped, or NULL. Itself NULL if none may be. */
} LgSource;

/* Finds the files, sets aside bad ones if it may, and reads a sample. Borrows its arguments. */
LgSource *lg_source_open(const LgSourceSpec *spec, LgNameMode names, LgRowsUse use, LgSession *session, GError **error);

/* Makes it a source with no files, for a run that has nothing new. */
gboolean lg_source_leave_unread(LgSource *source, GError **error);

/* Prints the source's lines of a check, all but its fields. */
void lg_source_describe(const LgSource *source, FILE *out);

/* Call once all rows are written, also if there were no files. Notes the files as loaded, and adds their moves. */
gboolean lg_source_finish(LgSource *source, LgPublication *publication, GError **error);

void lg_source_free(LgSource *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgSource, lg_source_free)

/* Sets `*arrived` if there is a file that the last published run did not see in this version. Only lists. */
gboolean lg_source_has_arrivals(const LgSourceSpec *spec, LgSession *session, gboolean *arrived, GError **error);

/* The path, as users write it, at or below which all of the source's files are. */
char *lg_source_watched_path(const LgSourceSpec *spec);

/* The workers that the cores and the budget allow where the amount of rows is not known beforehand. */
unsigned lg_threads_at_any_size(const LgPool *pool);
