/* A source: the files that its path names, and the reader that is open on them. */
#pragma once
#include "mapping/endpoints/session.h"
#include "mapping/spec/endpoint.h"

typedef struct {
    LgReadRequest request; /* Its `inputs` are the files. */
    uint64_t n_bytes;      /* Of all of them. */
    LgReader *reader;
} LgSource;

/* Finds the files and reads a sample. Borrows its arguments. */
LgSource *lg_source_open(const LgSourceSpec *spec, LgNameMode names, LgSession *session, GError **error);

/* Fails with LG_ERROR_DATA, saying where the rejected row came from and why. */
gboolean lg_source_fail_at(const LgSource *source, const LgReject *reject, GError **error);

void lg_source_free(LgSource *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgSource, lg_source_free)
