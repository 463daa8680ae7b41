#include "mapping/formats/text/evidence.h"

#include "mapping/column/cpu.h"
#include "mapping/formats/csv/scan.h"
#include "mapping/formats/text/likeness.h"

static unsigned allowed_ways(const LgSpellings *spellings) {
    unsigned ways = LG_WAY_BOOLEAN | LG_WAY_TIME | LG_WAY_ISO;
    ways |= (spellings->point != ',' ? LG_WAY_POINT : 0) | (spellings->point != '.' ? LG_WAY_COMMA : 0);
    for (unsigned i = 0; i < LG_N_DATE_SPELLINGS; i++)
        if (spellings->formats[i][0] && lg_date_format_has_date(spellings->formats[i][0]))
            ways |= LG_WAY_ISO << i;
    return ways;
}

LgEvidence lg_evidence_new(const LgFieldReading *reading, bool infers_types) {
    LgTypeId id = reading->type.id;
    unsigned ways = allowed_ways(reading->spellings);
    if (!reading->declaration)
        ways = infers_types ? ways : 0;
    else if (id == LG_DATE || id == LG_TIMESTAMP)
        ways &= LG_WAYS_DATE;
    else
        ways &= id >= LG_INT8 && id <= LG_DECIMAL ? LG_WAYS_NUMBER : 0;
    return (LgEvidence){.ways = ways, .shortest = UINT32_MAX};
}

static void merge_numbers(LgNumberEvidence *evidence, LgNumberEvidence other) {
    *evidence = (LgNumberEvidence){evidence->seen | other.seen, MAX(evidence->n_whole, other.n_whole),
                                   MAX(evidence->n_places, other.n_places), evidence->likeness | other.likeness};
}

static LgNumberEvidence describe(const LgNumeral *numeral) {
    int64_t integer;
    double floating;
    unsigned seen = numeral->is_word ? LG_SEEN_FLOATING : LG_SEEN_DIGITS;
    if (numeral->group)
        seen |= numeral->group == ',' ? LG_SEEN_COMMA_GROUPS : LG_SEEN_OTHER_GROUPS;
    if (numeral->has_exponent)
        seen |= numeral->bare_exponent ? LG_SEEN_BARE_EXPONENT : LG_SEEN_FLOATING;
    if (!lg_parse_int64(numeral->plain, numeral->length, &integer))
        seen |= LG_SEEN_PAST_INT64;
    if (!lg_numeral_to_double(numeral, &floating))
        seen |= LG_SEEN_PAST_DOUBLE;
    bool is_fixed = !numeral->is_word && !numeral->has_exponent;
    return (LgNumberEvidence){seen, numeral->n_whole, numeral->n_places,
                              is_fixed ? lg_likeness((LgView){numeral->plain, numeral->length}) : 0};
}

static unsigned try_numbers(LgEvidence *evidence, const LgFieldReading *reading, unsigned ways, LgView cell,
                            bool *differ) {
    unsigned fitting = 0, n_places[2] = {0};
    for (unsigned i = 0; i < 2; i++) {
        LgShortNumber number;
        LgNumeral numeral;
        LgNumberEvidence found;
        if (!(ways & LG_WAY_POINT << i))
            continue;
        if (cell.length < 16 && lg_short_number(cell, ".,"[i], &number))
            found = (LgNumberEvidence){LG_SEEN_DIGITS, number.n_whole, number.n_places};
        else if (lg_spelt_number(reading->spellings, ".,"[i], cell, &numeral) &&
                 (reading->declaration || !numeral.is_code))
            found = describe(&numeral);
        else
            continue;
        merge_numbers(&evidence->numbers[i], found);
        n_places[i] = found.n_places;
        fitting |= LG_WAY_POINT << i;
    }
    *differ = fitting == LG_WAYS_NUMBER && n_places[0] != n_places[1];
    return fitting;
}

static unsigned try_dates(LgEvidence *evidence, const LgSpellings *spellings, unsigned ways, LgView cell,
                          bool *differ) {
    unsigned fitting = 0;
    int64_t first = 0, instant;
    for (unsigned i = 0; i < LG_N_DATE_SPELLINGS && fitting != (ways & LG_WAYS_DATE); i++) {
        LgMoment moment;
        if (!(ways & LG_WAY_ISO << i) || !lg_spelt_moment(spellings, i, cell, &moment))
            continue;
        first = fitting ? first : moment.micros;
        *differ |= moment.micros != first;
        fitting |= i == LG_DATES_ISO && !(ways & LG_WAY_ISO << LG_DATES_GIVEN) ? ways & LG_WAYS_DATE
                                                                               : (unsigned)LG_WAY_ISO << i;
        evidence->has_time |= moment.has_time;
        evidence->has_skipped_time |= !lg_moment_to_utc(spellings, moment, &instant);
    }
    evidence->has_slashes |= *differ && cell.data[1] != '.' && cell.data[2] != '.';
    return fitting;
}

/* Which of `ways` suit the cell. */
static unsigned try_ways(LgEvidence *evidence, const LgFieldReading *reading, unsigned ways, LgView cell,
                         bool *differ) {
    bool boolean;
    int64_t time;
    unsigned fitting = ways & LG_WAYS_NUMBER ? try_numbers(evidence, reading, ways, cell, differ) : 0;
    if (ways & LG_WAYS_DATE)
        fitting |= try_dates(evidence, reading->spellings, ways, cell, differ);
    if (ways & LG_WAY_BOOLEAN && lg_parse_boolean(cell.data, cell.length, &boolean))
        fitting |= LG_WAY_BOOLEAN;
    /* Without its seconds, 12:30 may as well be a duration or a score. */
    if (ways & LG_WAY_TIME && cell.length > strlen("HH:MM") && lg_parse_time(cell.data, cell.length, &time))
        fitting |= LG_WAY_TIME;
    return fitting;
}

/* In a field that can only be numbers, most cells tell no more than how many digits they have. While both marks are
 * possible, that holds for whole numbers. Moves `*next` to the first row that needs a closer look. */
LG_VECTORISED(pass_plain_numbers, (LgEvidence * evidence, const LgView *cells, size_t *next, size_t n_rows),
              (evidence, cells, next, n_rows)) {
    const char point = evidence->ways == LG_WAY_COMMA ? ',' : '.';
    const unsigned most_places = evidence->ways == LG_WAYS_NUMBER ? 0 : UINT_MAX;
    LgNumberEvidence found = {0};
    uint32_t shortest = evidence->shortest, longest = evidence->longest;
    size_t row = *next;
    for (LgPlainNumber number; row < n_rows && lg_plain_cell(cells[row], point, &number) &&
                               lg_plain_fits_double(&number) && number.n_places <= most_places;
         row++) {
        unsigned seen = LG_SEEN_DIGITS | (number.has_exponent ? LG_SEEN_FLOATING | LG_SEEN_PAST_INT64 : 0);
        merge_numbers(&found, (LgNumberEvidence){seen, number.n_whole, number.n_places,
                                                 number.has_exponent ? 0 : lg_plain_likeness(&number)});
        shortest = MIN(shortest, cells[row].length);
        longest = MAX(longest, cells[row].length);
    }
    for (unsigned i = 0; i < 2; i++)
        if (evidence->ways & LG_WAY_POINT << i)
            merge_numbers(&evidence->numbers[i], found);
    evidence->shortest = shortest;
    evidence->longest = longest;
    *next = row;
}

void lg_evidence_add(LgEvidence *evidence, const LgFieldReading *reading, const LgView *cells, const LgOrigin *origins,
                     size_t n_rows) {
    const unsigned declared_ways = reading->declaration ? lg_evidence_new(reading, true).ways : 0;
    for (size_t row = 0; row < n_rows && evidence->ways; row++) {
        if (!reading->declaration && !(evidence->ways & ~LG_WAYS_NUMBER))
            pass_plain_numbers(evidence, cells, &row, n_rows);
        if (row == n_rows)
            break;
        LgView cell = lg_csv_trim(cells[row]);
        if (!cell.length) {
            evidence->has_blank |= !cell.null;
            continue;
        }
        bool differ = false;
        unsigned fitting =
            try_ways(evidence, reading, reading->declaration ? declared_ways : evidence->ways, cell, &differ);
        if (!fitting && reading->declaration) /* A bad row, which says nothing about the others. */
            continue;
        evidence->ways &= fitting;
        evidence->shortest = MIN(evidence->shortest, cell.length);
        evidence->longest = MAX(evidence->longest, cell.length);
        if (differ && (!evidence->doubt_origin || origins[row] < evidence->doubt_origin)) {
            evidence->doubt_origin = origins[row];
            g_snprintf(evidence->doubt, sizeof evidence->doubt, "%.*s", (int)cell.length, cell.data);
        }
    }
}

void lg_evidence_merge(LgEvidence *evidence, const LgEvidence *other) {
    evidence->ways &= other->ways;
    evidence->shortest = MIN(evidence->shortest, other->shortest);
    evidence->longest = MAX(evidence->longest, other->longest);
    merge_numbers(&evidence->numbers[0], other->numbers[0]);
    merge_numbers(&evidence->numbers[1], other->numbers[1]);
    evidence->has_blank |= other->has_blank;
    evidence->has_time |= other->has_time;
    evidence->has_skipped_time |= other->has_skipped_time;
    evidence->has_slashes |= other->has_slashes;
    if (other->doubt_origin && (!evidence->doubt_origin || other->doubt_origin < evidence->doubt_origin)) {
        evidence->doubt_origin = other->doubt_origin;
        memcpy(evidence->doubt, other->doubt, sizeof evidence->doubt);
    }
}
