/* A stable radix sort, most significant bits first. Each entry carries eight bytes of its key, so that records are
 * visited once for each eight bytes that it takes to tell them apart, and bits that all keys share cost no pass. */
#include "mapping/spill/order.h"

#include "mapping/column/keys.h"

enum { FEW = 24, DIGIT_BITS = 8, N_DIGITS = 1 << DIGIT_BITS, PREFETCH_AHEAD = 12 };

typedef struct {
    uint64_t word;
    const LgRecord *record;
} Entry;

static void insert_each(Entry *entries, size_t count) {
    for (size_t i = 1; i < count; i++) {
        Entry entry = entries[i];
        size_t place = i;
        for (; place && entries[place - 1].word > entry.word; place--)
            entries[place] = entries[place - 1];
        entries[place] = entry;
    }
}

static uint64_t differing_bits(const Entry *entries, size_t count) {
    uint64_t bits = 0;
    for (size_t i = 1; i < count; i++)
        bits |= entries[i].word ^ entries[0].word;
    return bits;
}

/* Sorts `from` by word, with `spare` as room. The result is left in `home`, which is one of the two. */
static void sort_words(Entry *from, Entry *spare, Entry *home, size_t count) {
    uint64_t differing = count > FEW ? differing_bits(from, count) : 0;
    if (!differing) {
        if (from != home)
            memcpy(home, from, count * sizeof *from);
        if (count <= FEW)
            insert_each(home, count);
        return;
    }
    int width = MIN(DIGIT_BITS, (int)g_bit_storage(count) - 1);
    int shift = MAX(64 - __builtin_clzll(differing) - width, 0);
    size_t n_digits = (size_t)1 << width;
    uint32_t ends[N_DIGITS + 1];
    memset(ends, 0, (n_digits + 1) * sizeof *ends);
    for (size_t i = 0; i < count; i++)
        ends[(from[i].word >> shift & (n_digits - 1)) + 1]++;
    for (size_t digit = 1; digit < n_digits; digit++)
        ends[digit] += ends[digit - 1];
    for (size_t i = 0; i < count; i++)
        spare[ends[from[i].word >> shift & (n_digits - 1)]++] = from[i];
    for (size_t digit = 0, start = 0; digit < n_digits; start = ends[digit++]) {
        if (ends[digit] - start == 1)
            home[start] = spare[start];
        else if (ends[digit] > start)
            sort_words(spare + start, from + start, home + start, ends[digit] - start);
    }
}

static size_t count_ties(const Entry *entries, size_t count) {
    size_t n_ties = 1;
    while (n_ties < count && entries[n_ties].word == entries[0].word)
        n_ties++;
    return n_ties;
}

/* Moves entries that agree so far on to their next word. False if their keys have ended: as no key begins with
 * another, when one has, all have. */
static bool load_words(Entry *entries, size_t count, size_t depth) {
    if (entries[0].record->key_length <= depth)
        return false;
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_AHEAD < count)
            __builtin_prefetch(entries[i + PREFETCH_AHEAD].record);
        entries[i].word = lg_key_word(lg_record_key(entries[i].record), depth);
    }
    return true;
}

/* `entries` hold the words at `depth`. Ties that are most of them are taken by the loop, which keeps the stack low. */
static void sort_entries(Entry *entries, Entry *spare, size_t count, size_t depth) {
    do {
        sort_words(entries, spare, entries, count);
        depth += sizeof entries->word;
        Entry *most = NULL;
        size_t n_most = 0;
        for (size_t at = 0, n_ties; at < count; at += n_ties) {
            n_ties = count_ties(entries + at, count - at);
            if (n_ties > count / 2) {
                most = entries + at;
                n_most = n_ties;
            } else if (n_ties > 1 && load_words(entries + at, n_ties, depth)) {
                sort_entries(entries + at, spare, n_ties, depth);
            }
        }
        entries = most;
        count = n_most;
    } while (count > 1 && load_words(entries, count, depth));
}

const LgRecord **lg_records_order(LgPool *pool, LgRecordSpan span, size_t *count) {
    g_auto(LgBuffer) listed = {pool};
    for (const LgRecord *record = span.first; record < span.end; record = lg_record_next(record)) {
        __builtin_prefetch((const char *)record + (size_t)PREFETCH_AHEAD * LG_PADDING);
        *(Entry *)lg_buffer_extend(&listed, sizeof(Entry)) = (Entry){lg_key_word(lg_record_key(record), 0), record};
    }
    Entry *entries = (Entry *)listed.data;
    void *spare = lg_pool_take(pool, listed.length);
    *count = listed.length / sizeof *entries;
    sort_entries(entries, spare, *count, 0);

    const LgRecord **records = (const LgRecord **)spare;
    for (size_t i = 0; i < *count; i++)
        records[i] = entries[i].record;
    return records;
}
