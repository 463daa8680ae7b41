#include "mapping/formats/orc/write_statistics.h"

#include <math.h>

#include "mapping/formats/orc/write_runs.h"
#include "mapping/text/parse.h"
#include "mapping/text/print.h"

enum { LONGEST_TEXT = 1024, MOST_CHARACTER_BYTES = 4 };

void lg_orc_statistics_clear(LgOrcStatistics *statistics) {
    g_clear_pointer(&statistics->min_text, g_bytes_unref);
    g_clear_pointer(&statistics->max_text, g_bytes_unref);
}

static void keep_text(GBytes **kept, GBytes *text, int sign) {
    if (!text || (*kept && g_bytes_compare(text, *kept) * sign <= 0))
        return;
    g_bytes_unref(*kept);
    *kept = g_bytes_ref(text);
}

void lg_orc_statistics_merge(LgOrcStatistics *statistics, const LgOrcStatistics *other) {
    statistics->count += other->count;
    statistics->has_null |= other->has_null;
    if (!other->has_bounds)
        return;
    const LgOrcStatistics *old = statistics->has_bounds ? statistics : other;
    statistics->min = MIN(old->min, other->min);
    statistics->max = MAX(old->max, other->max);
    statistics->min_real = MIN(old->min_real, other->min_real);
    statistics->max_real = MAX(old->max_real, other->max_real);
    statistics->sum += other->sum;
    keep_text(&statistics->min_text, other->min_text, -1);
    keep_text(&statistics->max_text, other->max_text, 1);
    statistics->has_bounds = true;
}

static uint64_t prefix_of(LgView text) {
    uint64_t word;
    memcpy(&word, text.data, sizeof word);
    return GUINT64_FROM_BE(word) & (text.length < 8 ? ~(UINT64_MAX >> 8 * text.length) : UINT64_MAX);
}

static bool precedes(LgView a, LgView b) {
    int order = memcmp(a.data, b.data, MIN(a.length, b.length));
    return order ? order < 0 : a.length < b.length;
}

static void bound_texts(LgOrcStatistics *out, const LgView *texts, size_t count) {
    LgView min = texts[0], max = min;
    uint64_t low = prefix_of(min), high = low;
    for (size_t i = 1; i < count; i++) {
        uint64_t prefix = prefix_of(texts[i]);
        if (prefix <= low && precedes(texts[i], min)) {
            min = texts[i];
            low = prefix;
        } else if (prefix >= high && precedes(max, texts[i])) {
            max = texts[i];
            high = prefix;
        }
    }
    out->min_text = g_bytes_new(min.data, MIN(min.length, LONGEST_TEXT + 1));
    out->max_text = g_bytes_new(max.data, MIN(max.length, LONGEST_TEXT + 1));
}

static void bound_reals(LgOrcStatistics *out, const double *values, size_t count) {
    double min = INFINITY, max = -INFINITY, sum = 0;
    for (size_t i = 0; i < count; i++) {
        min = MIN(values[i], min);
        max = MAX(values[i], max);
        sum += values[i];
    }
    *out = (LgOrcStatistics){.min_real = min, .max_real = max, .sum = sum};
}

static void bound_wholes(LgOrcStatistics *out, const int64_t *values, size_t count) {
    int64_t min = values[0], max = min;
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        min = MIN(values[i], min);
        max = MAX(values[i], max);
        sum += values[i];
    }
    *out = (LgOrcStatistics){.min = min, .max = max, .sum = (double)sum};
}

static void bound_wides(LgOrcStatistics *out, const LgInt128 *values, size_t count) {
    out->min = out->max = values[0];
    for (size_t i = 1; i < count; i++) {
        out->min = MIN(values[i], out->min);
        out->max = MAX(values[i], out->max);
    }
}

void lg_orc_statistics_add(LgOrcStatistics *statistics, LgType type, const void *values, size_t count) {
    if (!count || type.id == LG_BINARY)
        return;
    LgOrcStatistics found = {0};
    if (type.id == LG_TEXT)
        bound_texts(&found, values, count);
    else if (lg_type_storage(type) == LG_STORAGE_DOUBLE)
        bound_reals(&found, values, count);
    else if (lg_type_storage(type) == LG_STORAGE_INT128)
        bound_wides(&found, values, count);
    else
        bound_wholes(&found, values, count);
    found.has_bounds = true;
    lg_orc_statistics_merge(statistics, &found);
    lg_orc_statistics_clear(&found);
}

/* A short text above all that begin with the long `text`, in `room`. Empty if there is none. */
static ProtobufCBinaryData raise_text(const char *text, char *room) {
    const char *end = g_utf8_prev_char(text + LONGEST_TEXT + 1);
    while (end > text) {
        end = g_utf8_prev_char(end);
        gunichar next = g_utf8_get_char(end) + 1;
        if (g_unichar_validate(next)) {
            memcpy(room, text, end - text);
            return (ProtobufCBinaryData){end - text + g_unichar_to_utf8(next, room + (end - text)), (uint8_t *)room};
        }
    }
    return (ProtobufCBinaryData){0};
}

static void set_texts(const LgOrcStatistics *statistics, LgOrc__TextRange *range, char *room) {
    range->min.data = (uint8_t *)g_bytes_get_data(statistics->min_text, &range->min.len);
    range->max.data = (uint8_t *)g_bytes_get_data(statistics->max_text, &range->max.len);
    range->has_min = range->min.len <= LONGEST_TEXT;
    range->has_max = range->max.len <= LONGEST_TEXT;
    if (!range->has_min) {
        const char *text = (const char *)range->min.data;
        range->lower = (ProtobufCBinaryData){g_utf8_prev_char(text + LONGEST_TEXT + 1) - text, range->min.data};
        range->has_lower = true;
    }
    if (!range->has_max) {
        range->upper = raise_text((const char *)range->max.data, room);
        range->has_upper = range->upper.len > 0;
    }
}

static ProtobufCBinaryData print_decimal(LgInt128 value, LgType type, char *room) {
    return (ProtobufCBinaryData){lg_print_decimal128(value, type.scale, room), (uint8_t *)room};
}

void lg_orc_statistics_pack(const LgOrcStatistics *statistics, LgType type, LgBuffer *out) {
    char room[LONGEST_TEXT + MOST_CHARACTER_BYTES];
    bool known = statistics->has_bounds;
    int64_t min = (int64_t)statistics->min, max = (int64_t)statistics->max, milli = type.nanos ? 1000000 : 1000;
    uint64_t trues = type.id == LG_BOOLEAN ? (uint64_t)statistics->sum : 0;
    LgOrc__WholeRange wholes = {{&lg_orc__whole_range__descriptor}, known, min, known, max};
    LgOrc__RealRange reals = {{&lg_orc__real_range__descriptor},
                              known,
                              statistics->min_real,
                              known,
                              statistics->max_real,
                              true,
                              statistics->sum};
    LgOrc__TimeRange times = {{&lg_orc__time_range__descriptor},
                              .has_min = known,
                              .min = lg_floor_divide(min, milli),
                              .has_max = known,
                              .max = lg_floor_divide(max, milli)};
    LgOrc__Counts counts = {{&lg_orc__counts__descriptor}, 1, &trues};
    LgOrc__TextRange texts = LG_ORC__TEXT_RANGE__INIT;
    LgOrc__Statistics message = {{&lg_orc__statistics__descriptor},
                                 true,
                                 statistics->count,
                                 .has_has_null = true,
                                 .has_null = statistics->has_null};
    if (type.id == LG_BOOLEAN) {
        message.booleans = &counts;
    } else if (lg_type_is_integer(type) || type.id == LG_TIME) {
        message.integers = &wholes;
    } else if (type.id == LG_DATE) {
        message.dates = &wholes;
    } else if (type.id == LG_TIMESTAMP) {
        message.timestamps = &times;
    } else if (lg_type_storage(type) == LG_STORAGE_DOUBLE) {
        message.reals = &reals;
    } else if (type.id == LG_DECIMAL) {
        texts.has_min = texts.has_max = known;
        texts.min = print_decimal(statistics->min, type, room);
        texts.max = print_decimal(statistics->max, type, room + LG_PRINT_MAX);
        message.decimals = &texts;
    } else if (type.id == LG_TEXT) {
        if (known)
            set_texts(statistics, &texts, room);
        message.texts = &texts;
    }
    lg_orc_pack(out, &message.base);
}
