/* Dates and timestamps. Both are handled as a clock's reading in the spec's time zone, in microseconds; a date is its
 * midnight, and a local timestamp is such a reading already. Nanoseconds are carried beside it. */
#include "mapping/expr/kernels.h"
#include "mapping/expr/views.h"
#include "mapping/text/date_format.h"
#include "mapping/text/parse.h"
#include "mapping/text/print.h"

#define MOST_DAYS (INT64_MAX / LG_MICROS_PER_DAY - 400) /* Leaves room to round up by a year. */

enum { NANOS_PER_MICRO = 1000 };

static int64_t floor_to(int64_t value, int64_t unit) {
    int64_t rest = value % unit;
    return value - rest - (rest < 0 ? unit : 0);
}

static int64_t micros_of(LgType type, int64_t value) {
    return type.nanos ? lg_floor_divide(value, NANOS_PER_MICRO) : value;
}

/* The nanoseconds that micros_of() leaves out of the first argument. */
static int nanos_at(const LgCall *call, size_t row) {
    int rest = call->args[0].type.nanos ? (int)(lg_int_at(&call->args[0], row) % NANOS_PER_MICRO) : 0;
    return rest < 0 ? rest + NANOS_PER_MICRO : rest;
}

static LgZone *zone_of(const LgCall *call, LgType type) {
    return type.local ? NULL : call->frame->zone;
}

/* Sets a row of the result, in its unit. */
static void set_micros(LgCall *call, size_t row, int64_t micros, int nanos) {
    LgInt128 value = call->out.type.nanos ? (LgInt128)micros * NANOS_PER_MICRO + nanos : micros;
    ((int64_t *)call->out.values)[row] = (int64_t)CLAMP(value, INT64_MIN, INT64_MAX);
    bool is_compared = call->expr->function == &lg_conversion && call->expr->setting == LG_CLAMPED;
    if (nanos && !call->out.type.nanos)
        lg_call_fail(call, row, "%s cannot hold nanoseconds (TRUNC with 'US' drops those of a timestamp)",
                     lg_type_name(call->out.type).text);
    else if (value != (int64_t)value && !is_compared)
        lg_call_fail(call, row, "%s holds only the years 1678 to 2261", lg_type_name(call->out.type).text);
}

/* The first argument's reading. Rejects the row if it is hundreds of thousands of years away. */
static bool read_clock(LgCall *call, size_t row, int64_t *clock) {
    int64_t value = micros_of(call->args[0].type, lg_int_at(&call->args[0], row));
    LgTypeId type = call->args[0].type.id;
    int64_t days = type == LG_DATE ? value : value / LG_MICROS_PER_DAY;
    if (days < -MOST_DAYS || days > MOST_DAYS) {
        lg_call_fail(call, row, "the date is out of range");
        return false;
    }
    if (type == LG_TIME) {
        *clock = value;
        return true;
    }
    *clock = type == LG_DATE ? value * LG_MICROS_PER_DAY : lg_zone_clock(zone_of(call, call->args[0].type), value);
    return true;
}

/* False for a date that is not at midnight. */
static bool clock_to_date(int64_t clock, int64_t *days) {
    *days = clock / LG_MICROS_PER_DAY;
    return clock % LG_MICROS_PER_DAY == 0;
}

static void set_clock(LgCall *call, size_t row, int64_t clock, int nanos) {
    LgType from = call->args[0].type, to = call->out.type;
    int64_t instant;
    if (to.id == LG_DATE) {
        if (!clock_to_date(clock, (int64_t *)call->out.values + row) || nanos)
            lg_call_fail(call, row, "a date cannot hold the time of day (TRUNC drops it)");
    } else if (lg_zone_instant(zone_of(call, to), clock, &instant) || !from.local) {
        set_micros(call, row, instant, nanos); /* Where midnight is skipped, the day starts after it. */
    } else {
        lg_call_fail(call, row, "the clocks of time_zone skip that time");
    }
}

void lg_moment_to_moment(LgCall *call) {
    LgType from = call->args[0].type, to = call->out.type;
    int64_t clock;
    LG_EACH_ROW (row, call->rows) {
        if (from.id == to.id && from.local == to.local)
            set_micros(call, row, micros_of(from, lg_int_at(&call->args[0], row)), nanos_at(call, row));
        else if (read_clock(call, row, &clock))
            set_clock(call, row, clock, nanos_at(call, row));
    }
}

const char *lg_find_nanos(LgView text) {
    for (size_t i = 0, n_digits = 0; i < text.length; i++)
        if ((n_digits = g_ascii_isdigit(text.data[i]) ? n_digits + 1 : 0) > 6)
            return text.data + i;
    return NULL;
}

/* The first argument, with zeros for the `nanos` that the result can hold. */
static LgView take_nanos(LgCall *call, size_t row, int *nanos) {
    LgView text = lg_view_strip(lg_view_at(&call->args[0], row));
    const char *found = call->out.type.nanos ? lg_find_nanos(text) : NULL;
    *nanos = 0;
    if (!found)
        return text;
    char *copy = memcpy(lg_arena_take(&call->context->arena, text.length), text.data, text.length);
    char *at = copy + (found - text.data);
    for (int unit = 100; unit && at < copy + text.length && g_ascii_isdigit(*at); unit /= 10, *at++ = '0')
        *nanos += (*at - '0') * unit;
    return (LgView){copy, text.length};
}

void lg_text_to_time(LgCall *call) {
    LG_EACH_ROW (row, call->rows) {
        int nanos;
        int64_t micros;
        LgView text = take_nanos(call, row, &nanos);
        if (lg_parse_time(text.data, text.length, &micros))
            set_micros(call, row, micros, nanos);
        else
            lg_call_fail(call, row, "not a time like 23:59:59");
    }
}

/* The format in which to read the first argument. A date that no source spelt has been printed as ISO 8601. */
static const LgDateFormat *format_to_read(const LgCall *call) {
    const LgExpr *text = call->expr->args[0];
    if (text->function != &lg_conversion || !lg_type_is_moment(text->args[0]->type))
        return call->expr->state;
    return lg_reads_as_typed(text) && call->frame->batch->columns[text->args[0]->field].raw ? call->expr->state : NULL;
}

typedef enum { READ, NOT_A_DATE, SKIPPED } Reading;

static Reading read_moment(const LgDateFormat *format, LgZone *zone, LgView text, LgType type, int64_t *value) {
    bool zoned = false;
    text = lg_view_strip(text);
    if (!(format ? lg_date_format_parse(format, text.data, text.length, value)
                 : lg_parse_timestamp(text.data, text.length, value, &zoned)))
        return NOT_A_DATE;
    if (zoned && (type.id == LG_DATE || type.local))
        *value = lg_zone_clock(zone, *value);
    if (type.id == LG_DATE)
        return clock_to_date(*value, value) ? READ : NOT_A_DATE;
    if (zoned || type.local || !zone || lg_zone_instant(zone, *value, value))
        return READ;
    return (format ? lg_date_format_has_time(format) : text.length > strlen("YYYY-MM-DD")) ? SKIPPED : READ;
}

void lg_text_to_moment(LgCall *call) {
    const LgDateFormat *format = format_to_read(call);
    LgTypeId type = call->out.type.id;
    LG_EACH_ROW (row, call->rows) {
        int nanos;
        int64_t value;
        Reading reading = read_moment(format, call->frame->zone, take_nanos(call, row, &nanos), call->out.type, &value);
        if (reading == READ)
            set_micros(call, row, value, nanos);
        else if (reading == SKIPPED)
            lg_call_fail(call, row, "the clocks of time_zone skip that time");
        else
            lg_call_fail(call, row, "not a real date %s",
                         format            ? "in that format"
                         : type == LG_DATE ? "like 2026-01-31 (TO_DATE takes other formats)"
                                           : "like 2026-01-31 23:59:59 (TO_DATE takes other formats)");
    }
}

size_t lg_print_in_zone(LgZone *zone, LgType type, int64_t value, char *out) {
    int64_t instant = micros_of(type, value), clock;
    int64_t offset = ABS(instant / LG_MICROS_PER_DAY) < MOST_DAYS ? lg_zone_clock(zone, instant) - instant : 0;
    int64_t minute = 60 * LG_MICROS_PER_SECOND;
    /* ISO 8601 cannot spell a city's own time of the 1800s. */
    if (offset == 0 || offset % minute != 0 ||
        __builtin_add_overflow(value, offset * (type.nanos ? NANOS_PER_MICRO : 1), &clock))
        return lg_print_value(type, &value, out);
    type.local = true;
    char hours[LG_PRINT_MAX];
    lg_print_time(ABS(offset), hours);
    size_t length = lg_print_value(type, &clock, out), hours_length = strlen("HH:MM");
    out[length++] = offset < 0 ? '-' : '+';
    memcpy(out + length, hours, hours_length);
    return length + hours_length;
}

void lg_is_date(LgCall *call) {
    const LgDateFormat *format = format_to_read(call);
    if (lg_type_is_moment(call->args[0].type)) {
        call->truth.yes = call->rows;
        return;
    }
    int64_t value;
    LG_EACH_ROW (row, call->rows)
        lg_rows_add_if(&call->truth.yes, row,
                       read_moment(format, call->frame->zone, lg_view_at(&call->args[0], row), (LgType){LG_TIMESTAMP},
                                   &value) == READ);
}

static gboolean compile_format(LgChecker *checker, LgExpr *call, LgDateFormatUse use) {
    const LgExpr *format = call->args[1];
    if (!lg_check_constant(checker, format, "the format"))
        return FALSE;
    checker->where = format->start;
    call->free_state = (GDestroyNotify)lg_date_format_free;
    return (call->state = lg_date_format_new(format->bytes, use, &checker->error)) != NULL;
}

gboolean lg_bind_is_date(LgChecker *checker, LgExpr *call) {
    if (call->n_args == 1)
        return lg_type_is_moment(call->args[0]->type) || lg_check_as(checker, &call->args[0], 't');
    return compile_format(checker, call, LG_DATE_FORMAT_READ) && lg_check_as(checker, &call->args[0], 't');
}

gboolean lg_bind_to_date(LgChecker *checker, LgExpr *call) {
    if (!lg_bind_is_date(checker, call))
        return FALSE;
    const LgExpr *value = call->args[0];
    int64_t days;
    bool is_date = call->state
                       ? !lg_date_format_has_time(call->state)
                       : value->type.id == LG_DATE || (value->type.id == LG_TEXT && value->is_constant &&
                                                       lg_parse_date(value->bytes, value->value.view.length, &days));
    call->type = value->type.id == LG_TIMESTAMP ? value->type : (LgType){is_date ? LG_DATE : LG_TIMESTAMP};
    return lg_bind_conversion(checker, call);
}

static void print_moments(LgCall *call) {
    const LgDateFormat *format = call->expr->state;
    LgView *out = call->out.values;
    char *at = lg_arena_take(&call->context->arena, call->n_rows * lg_date_format_room(format));
    int64_t clock;
    LG_EACH_ROW (row, call->rows) {
        if (read_clock(call, row, &clock)) {
            out[row] = (LgView){at, lg_date_format_print(format, clock, nanos_at(call, row), at) - at};
            at += out[row].length;
        }
    }
}

gboolean lg_bind_to_char(LgChecker *checker, LgExpr *call) {
    const LgExpr *value = call->args[0];
    if (call->n_args == 1)
        return lg_bind_conversion(checker, call);
    lg_check_drop_blank(call->args[0]);
    if (lg_expr_is_untyped(value) || value->type.id == LG_NULL) {
        if (!lg_check_convert(checker, &call->args[0], (LgType){LG_TIMESTAMP}, LG_EXACTLY))
            return FALSE;
    } else if (!lg_type_is_moment(value->type) && value->type.id != LG_TIME) {
        return lg_check_fail(checker, value, LG_ERROR_TYPE, "TO_CHAR takes a format only for a date, and %s is %s; %s",
                             lg_expr_excerpt(value).text, lg_type_name(value->type).text,
                             value->type.id == LG_TEXT ? "read it with TO_DATE first"
                                                       : "use TO_DECIMAL with a scale, or LPAD");
    }
    call->kernel = print_moments;
    return compile_format(checker, call, LG_DATE_FORMAT_WRITE);
}

static int64_t round_to_months(int64_t clock, int months, bool nearest) {
    LgCivil date = lg_civil_from_days(floor_to(clock, LG_MICROS_PER_DAY) / LG_MICROS_PER_DAY);
    int past = (date.month - 1) % months, month = date.month - 1 - past;
    if (nearest && past * 2 + (date.day >= 16) >= months)
        month += months;
    return lg_civil_to_days((LgCivil){date.year + month / 12, month % 12 + 1, 1}) * LG_MICROS_PER_DAY;
}

static void round_moments(LgCall *call) {
    /* In months down to LG_UNIT_MONTH, then in microseconds. */
    static const int64_t lengths[] = {
        [LG_UNIT_YEAR] = 12,
        [LG_UNIT_QUARTER] = 3,
        [LG_UNIT_MONTH] = 1,
        [LG_UNIT_DAY] = LG_MICROS_PER_DAY,
        [LG_UNIT_HOUR] = 3600 * LG_MICROS_PER_SECOND,
        [LG_UNIT_MINUTE] = 60 * LG_MICROS_PER_SECOND,
        [LG_UNIT_SECOND] = LG_MICROS_PER_SECOND,
        [LG_UNIT_MILLISECOND] = 1000,
        [LG_UNIT_MICROSECOND] = 1,
    };
    bool nearest = call->expr->function->setting == LG_ROUNDED;
    LgDateUnit unit = call->expr->setting;
    int64_t length = lengths[unit], clock;
    LG_EACH_ROW (row, call->rows) {
        if (!read_clock(call, row, &clock))
            continue;
        bool is_past_half = nearest && length == 1 && nanos_at(call, row) >= NANOS_PER_MICRO / 2;
        int64_t rounded = unit <= LG_UNIT_MONTH ? round_to_months(clock, length, nearest)
                                                : floor_to(clock + (nearest ? length / 2 : 0) + is_past_half, length);
        /* Moving the instant keeps apart the two hours that read the same when clocks go back. */
        if (unit > LG_UNIT_DAY && call->out.type.id == LG_TIMESTAMP)
            set_micros(call, row, micros_of(call->out.type, lg_int_at(&call->args[0], row)) + (rounded - clock), 0);
        else
            set_clock(call, row, rounded, 0);
    }
}

gboolean lg_bind_round_date(LgChecker *checker, LgExpr *call) {
    call->type = call->args[0]->type;
    call->kernel = round_moments;
    call->setting = LG_UNIT_DAY;
    if (call->n_args == 1)
        return TRUE;
    if (!lg_check_as(checker, &call->args[1], 't') || !lg_check_constant(checker, call->args[1], "the unit"))
        return FALSE;
    return (call->setting = lg_date_unit(call->args[1]->bytes)) != LG_UNIT_NONE ||
           lg_check_fail(checker, call->args[1], LG_ERROR_USAGE,
                         "%s is not a unit of time; use 'YYYY', 'Q', 'MM', 'DD', 'HH', 'MI', 'SS', 'MS' or 'US'",
                         lg_expr_excerpt(call->args[1]).text);
}
