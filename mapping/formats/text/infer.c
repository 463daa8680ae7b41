#include "mapping/formats/text/infer.h"

#include "mapping/formats/text/likeness.h"

#define DAY_OR_MONTH_FIRST (LG_WAY_DAY_FIRST | LG_WAY_MONTH_FIRST)
#define SEEN_GROUPS (LG_SEEN_COMMA_GROUPS | LG_SEEN_OTHER_GROUPS)
#define SPARE_DIGITS 2 /* Room for larger values than the sample had. */

/* The spellings that some field has beyond doubt. One file seldom mixes them, so they speak for the others. */
static unsigned find_habits(const LgTextField *fields, size_t count) {
    unsigned habits = 0;
    for (size_t i = 0; i < count; i++) {
        const LgEvidence *evidence = &fields[i].evidence;
        unsigned ways = evidence->ways;
        if (ways == LG_WAY_DAY_FIRST || ways == LG_WAY_MONTH_FIRST ||
            ((ways == LG_WAY_POINT || ways == LG_WAY_COMMA) && evidence->numbers[ways == LG_WAY_COMMA].n_places))
            habits |= ways;
    }
    return habits;
}

/* LG_WAY_POINT, LG_WAY_COMMA, or both if there is no telling. */
static unsigned choose_point(const LgEvidence *evidence, unsigned habits, LgInferenceScope scope) {
    unsigned ways = evidence->ways & LG_WAYS_NUMBER;
    habits &= LG_WAYS_NUMBER;
    if (ways != LG_WAYS_NUMBER)
        return ways;
    if (!evidence->doubt_origin)
        return habits == LG_WAY_COMMA ? LG_WAY_COMMA : LG_WAY_POINT;
    /* 1.234 is what it seems, unless something hints at decimal commas; and one hint is not enough to make it 1234. */
    if (!(evidence->numbers[0].seen & LG_SEEN_COMMA_GROUPS) && !scope.semicolons)
        return habits == LG_WAY_COMMA ? ways : LG_WAY_POINT;
    return habits ? habits : ways;
}

static LgType number_type(const LgEvidence *evidence, LgNumberEvidence numbers, const LgSpellings *spellings) {
    const LgType text = {LG_TEXT};
    unsigned n_digits = numbers.n_whole + numbers.n_places;
    if (!(numbers.seen & LG_SEEN_DIGITS))
        return text;
    if (numbers.seen & LG_SEEN_FLOATING)
        return numbers.seen & LG_SEEN_PAST_DOUBLE ? text : (LgType){LG_DOUBLE};
    if (numbers.seen & LG_SEEN_BARE_EXPONENT)
        return text;
    if (numbers.likeness == LG_LIKE_DOUBLE)
        return (LgType){LG_DOUBLE};
    if (n_digits > LG_MAX_PRECISION)
        return text;
    /* All alike, 912 345 678 and 192.168.100.200 are not amounts. */
    if (numbers.seen & LG_SEEN_OTHER_GROUPS && !numbers.n_places && !spellings->knows_group &&
        evidence->shortest == evidence->longest && numbers.n_whole > 6)
        return text;
    if (!numbers.n_places && !(numbers.seen & LG_SEEN_PAST_INT64))
        return (LgType){LG_INT64};
    bool narrow = n_digits + SPARE_DIGITS <= LG_MAX_NARROW_PRECISION;
    return (LgType){LG_DECIMAL, narrow ? LG_MAX_NARROW_PRECISION : LG_MAX_PRECISION, numbers.n_places};
}

static LgType choose_number(LgTextField *field, unsigned habits, LgInferenceScope scope) {
    unsigned ways = choose_point(&field->evidence, habits, scope);
    LgNumberEvidence numbers = field->evidence.numbers[ways == LG_WAY_COMMA];
    field->ambiguous = ways == LG_WAYS_NUMBER;
    field->reading.point = ways == LG_WAY_COMMA ? ',' : '.';
    field->reading.grouped |= (numbers.seen & SEEN_GROUPS) != 0;
    field->reading.by_likeness = !field->reading.declaration && !(numbers.seen & LG_SEEN_FLOATING);
    return number_type(&field->evidence, numbers, field->reading.spellings);
}

static LgType choose_date(LgTextField *field, unsigned habits, LgInferenceScope scope) {
    const LgEvidence *evidence = &field->evidence;
    unsigned ways = evidence->ways & LG_WAYS_DATE;
    if (ways & LG_WAY_ISO << LG_DATES_GIVEN) {
        ways = LG_WAY_ISO << LG_DATES_GIVEN;
    } else if (!(ways & LG_WAY_ISO) && (ways & DAY_OR_MONTH_FIRST) == DAY_OR_MONTH_FIRST) {
        habits &= DAY_OR_MONTH_FIRST;
        if (habits && habits != DAY_OR_MONTH_FIRST)
            ways = habits;
        else /* Nobody puts the month first in 03.04.2024. */
            field->ambiguous = evidence->doubt_origin ? evidence->has_slashes : !scope.whole;
    }
    field->reading.date_spelling = __builtin_ctz(ways / LG_WAY_ISO);
    if (!evidence->has_time)
        return (LgType){LG_DATE};
    return (LgType){evidence->has_skipped_time ? LG_TEXT : LG_TIMESTAMP};
}

static void choose(LgTextField *field, unsigned habits, LgInferenceScope scope) {
    LgFieldReading *reading = &field->reading;
    const LgSpellings *spellings = reading->spellings;
    unsigned ways = field->evidence.longest ? field->evidence.ways : 0;
    field->ambiguous = false;
    reading->point = spellings->point ? spellings->point : '.';
    reading->grouped = spellings->group != 0;
    reading->date_spelling = spellings->formats[LG_DATES_GIVEN][0] ? LG_DATES_GIVEN : LG_DATES_ISO;
    reading->expects_nothing = !reading->declaration && field->evidence.ways && !ways && !scope.whole;

    LgType type = {LG_TEXT};
    if (ways & LG_WAYS_DATE) /* Before numbers, since date_format may be YYYYMMDD. */
        type = choose_date(field, habits, scope);
    else if (ways & LG_WAYS_NUMBER)
        type = choose_number(field, habits, scope);
    else if (ways)
        type.id = ways & LG_WAY_BOOLEAN ? LG_BOOLEAN : LG_TIME;
    else if (scope.whole && field->evidence.ways)
        type.emptiness = field->evidence.has_blank ? LG_ONLY_BLANKS : LG_ONLY_NULLS;
    if (!reading->declaration)
        reading->type = type;
    field->ambiguous &= reading->type.id != LG_TEXT;
}

static void add_notes(const LgTextField *field, GPtrArray *notes) {
    const LgFieldReading *reading = &field->reading;
    if (field->ambiguous || reading->type.id == LG_TEXT)
        return;
    if (reading->point == ',' && !reading->spellings->point && field->evidence.numbers[1].n_places)
        g_ptr_array_add(notes, g_strdup_printf("column \"%s\" has decimal commas", reading->name));
    if (reading->grouped && !reading->spellings->knows_group)
        g_ptr_array_add(notes, g_strdup_printf("column \"%s\" has thousands separators", reading->name));
    if (reading->date_spelling > LG_DATES_GIVEN)
        g_ptr_array_add(notes, g_strdup_printf("column \"%s\" has dates as %s", reading->name,
                                               lg_date_spelling_name(reading->date_spelling)));
}

void lg_infer(LgTextField *fields, size_t count, LgInferenceScope scope, GPtrArray *notes) {
    unsigned habits = find_habits(fields, count);
    for (size_t i = 0; i < count; i++) {
        choose(&fields[i], habits, scope);
        add_notes(&fields[i], notes);
    }
}

char *lg_infer_explain_doubt(const LgTextField *field) {
    const char *doubt =
        field->evidence.ways & LG_WAYS_DATE
            ? "the day or the month first\n  set date_format: DD/MM/YYYY or date_format: MM/DD/YYYY on the source"
            : "a decimal mark or a thousands mark\n  set decimal_separator: \".\" or decimal_separator: \",\" on the source";
    return g_strdup_printf("column \"%s\": cannot tell whether \"%s\" has %s, or declare the column as text in columns",
                           field->reading.name, field->evidence.doubt, doubt);
}
