/* A target: one file on its way to a store, of which nothing shows until it is published. */
#pragma once
#include "connectors/output.h"
#include "mapping/endpoints/session.h"
#include "mapping/spec/endpoint.h"

typedef struct {
    LgSink sink; /* Takes the writer's bytes. */
    LgWriter *writer;
    LgObject *existing; /* What was there when the target was opened, or NULL. */
    uint64_t n_bytes;   /* Written so far. */

    /* Private. */
    const LgTargetSpec *spec;
    LgWriteRequest request;
    LgOutput *output;
} LgTarget;

/* Applies `if_exists` and checks that the format can hold `schema`. Writes nothing. Borrows its arguments. */
LgTarget *lg_target_open(const LgTargetSpec *spec, const LgSchema *schema, LgSession *session, GError **error);

/* Ends the file and makes it visible in one step, if `if_exists` still allows. */
gboolean lg_target_publish(LgTarget *target, GError **error);

void lg_target_free(LgTarget *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgTarget, lg_target_free)
