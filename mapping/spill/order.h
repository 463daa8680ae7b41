/* Sorting records that are in memory, by their keys. */
#pragma once
#include "mapping/column/packed.h"

/* Records that lie end to end. */
typedef struct {
    const LgRecord *first, *end;
} LgRecordSpan;

static inline LgRecordSpan lg_record_span(const char *bytes, size_t length) {
    return (LgRecordSpan){(const LgRecord *)bytes, (const LgRecord *)(bytes + length)};
}

/* The records in order, those with equal keys as they came. Give it back by lg_pool_give(). */
const LgRecord **lg_records_order(LgPool *pool, LgRecordSpan span, size_t *count);
