/* A topic's messages as rows. */
#pragma once
#include "mapping/endpoints/kafka/source_slices.h"
#include "mapping/formats/messages.h"

/* Reads a sample. Borrows its arguments. `*is_empty` is set if the slicer's ranges prove to hold no message. */
LgReader *lg_topic_reader_open(LgTopicSlicer *slicer, LgDecoder *decoder, bool *is_empty, GError **error);
