/* Encodes one field of a stripe, its members included. Threads: any, for different fields. */
#pragma once
#include "mapping/formats/gather.h"
#include "mapping/formats/orc/write_statistics.h"

/* One column of a stripe. Its streams lie in the order of their kinds. */
typedef struct {
    unsigned encoding, dictionary_size;
    unsigned kinds; /* A bit for each stream that it has. */
    size_t lengths[LG_ORC_STREAM_KINDS];
    LgOrcStatistics statistics;
} LgOrcWritten;

/* Fills in `columns`, which are zeroed: the field's own, and then its members' in pre-order. Gives their streams. */
GBytes *lg_orc_write_field(const LgGather *rows, size_t field, LgCodec codec, LgContext *scratch,
                           LgOrcWritten *columns);
