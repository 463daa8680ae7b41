/* Cuts ranges of a topic into slices of messages, by partition and then offset, while later partitions are fetched.
 * Threads: one at a time, but any may free a slice. */
#pragma once
#include "mapping/endpoints/kafka/source_offsets.h"
#include "mapping/endpoints/source.h"

typedef struct {
    int32_t partition;
    int64_t end;
} LgTopicRange;

typedef struct {
    LgView key; /* `null` if there is none. */
    int64_t offset, time_ms;
    const LgView *headers; /* Names and values by turns. */
    size_t n_headers;
} LgMessageFacts;

/* Counted references. Every view is followed by a NUL and padding. */
typedef struct {
    LgArena arena;
    size_t range, count;
    uint64_t n_bytes, n_skipped;
    LgView *values; /* `null` for a tombstone. */
    LgMessageFacts *facts;
    size_t capacity;
} LgMessages;

void lg_messages_unref(LgMessages *messages);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgMessages, lg_messages_unref)

/* Set the first part, and zero the rest. */
typedef struct {
    LgTopicOffsets *offsets;
    const LgTopicSpec *spec;
    const LgReadRequest *request;
    GArray *ranges; /* LgTopicRange, by input. Each begins at its partition's mark. */
    uint64_t most_messages;

    GArray *marks; /* LgTopicMark, by partition: how far it has got. */
    uint64_t n_messages;
    size_t current, n_started; /* Ranges. */
} LgTopicSlicer;

/* Goes back to the beginning. Call it before the first slice, and after the last to stop fetching. */
void lg_topic_slicer_rewind(LgTopicSlicer *slicer);

bool lg_topic_slicer_is_done(const LgTopicSlicer *slicer);

/* The next slice, or NULL at the end. */
gboolean lg_topic_slicer_next(LgTopicSlicer *slicer, LgMessages **out, GError **error);
