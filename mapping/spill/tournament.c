/* A tree of losers with offset-value coding. Keys are cut into columns of five bytes. A record's code says in which
 * column it first differs from the record that last beat it, what it has there, and which run it is from. Records that
 * meet were beaten by the same one, so the lower code wins, and keys are read only if column and value are the same. */
#include "mapping/spill/tournament.h"

#include "mapping/column/keys.h"

enum { RUN_BITS = 16, COLUMN_BYTES = 5, PLACE_SHIFT = RUN_BITS + 8 * COLUMN_BYTES, PREFETCH_BYTES = 256 };
G_STATIC_ASSERT(LG_TOURNAMENT_MAX_RUNS <= 1 << RUN_BITS);

/* A code's top byte. The later the difference, the lower it is. */
enum { SAME_KEY, PAST_THE_COLUMNS, LAST_COLUMN, FIRST_COLUMN = 254, RUN_ENDED };
enum { CODED_BYTES = (FIRST_COLUMN - LAST_COLUMN + 1) * COLUMN_BYTES };

typedef struct {
    const LgRecord *at, *end;
    LgSpanRun later;
} Player;

struct LgTournament {
    size_t n_runs;
    uint64_t *codes; /* The winner's, and then the loser's at each node. The parent of node i is i / 2. */
    Player players[];
};

static inline size_t run_of(uint64_t code) {
    return code & ((1 << RUN_BITS) - 1);
}

static inline uint64_t code_at(LgView key, size_t column) {
    uint64_t value = lg_key_word(key, column * COLUMN_BYTES) >> (64 - 8 * COLUMN_BYTES);
    return (uint64_t)(FIRST_COLUMN - column) << PLACE_SHIFT | value << RUN_BITS;
}

static inline uint64_t load_word(const char *at) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return GUINT64_FROM_LE(word);
}

/* No key begins with another, so this is the length or more only if they are the same. */
static inline size_t first_difference(LgView a, LgView b) {
    size_t at = 0;
    for (; at < a.length; at += sizeof(uint64_t)) {
        uint64_t bits = load_word(a.data + at) ^ load_word(b.data + at);
        if (bits)
            return at + (size_t)__builtin_ctzll(bits) / 8;
    }
    return at;
}

static inline uint64_t code_of(LgView key, size_t difference) {
    if (G_UNLIKELY(MIN(difference, key.length) >= CODED_BYTES))
        return (uint64_t)PAST_THE_COLUMNS << PLACE_SHIFT;
    return difference < key.length ? code_at(key, difference / COLUMN_BYTES) : SAME_KEY;
}

/* A match that the codes cannot decide. `low` is from the earlier run. */
static uint64_t play_by_keys(const LgTournament *self, uint64_t low, uint64_t high, uint64_t *loser) {
    *loser = high;
    if (low >> PLACE_SHIFT == RUN_ENDED)
        return low;
    LgView a = lg_record_key(self->players[run_of(low)].at), b = lg_record_key(self->players[run_of(high)].at);
    size_t difference = first_difference(a, b);
    bool is_upset = difference < a.length && (guint8)b.data[difference] < (guint8)a.data[difference];
    *loser = code_of(is_upset ? a : b, difference) | run_of(is_upset ? low : high);
    return is_upset ? high : low;
}

/* Leaves the loser at `node`, and gives the winner. */
static inline uint64_t play(const LgTournament *self, uint64_t code, uint64_t *node) {
    uint64_t other = *node, low = MIN(code, other), high = code ^ other ^ low;
    *node = high;
    if (G_UNLIKELY(!((code ^ other) >> RUN_BITS)) && code >> RUN_BITS)
        return play_by_keys(self, low, high, node);
    return low;
}

static uint64_t play_below(LgTournament *self, size_t node) {
    if (node >= self->n_runs)
        return code_at(lg_record_key(self->players[node - self->n_runs].at), 0) | (node - self->n_runs);
    self->codes[node] = play_below(self, 2 * node);
    return play(self, play_below(self, 2 * node + 1), &self->codes[node]);
}

static void open_span(Player *player) {
    player->at = player->later.first->first;
    player->end = player->later.first++->end;
}

LgTournament *lg_tournament_new(const LgSpanRun *runs, size_t n_runs) {
    g_assert(n_runs > 0 && n_runs <= LG_TOURNAMENT_MAX_RUNS);
    LgTournament *self = g_malloc(sizeof *self + n_runs * (sizeof(Player) + sizeof *self->codes));
    *self = (LgTournament){n_runs, (uint64_t *)&self->players[n_runs]};
    for (size_t i = 0; i < n_runs; i++) {
        self->players[i].later = runs[i];
        open_span(&self->players[i]);
    }
    self->codes[0] = play_below(self, 1);
    return self;
}

/* Moves on from a record that has won, and gives the code of the next. */
static inline uint64_t advance(Player *player) {
    LgView last = lg_record_key(player->at);
    player->at = lg_record_next(player->at);
    if (G_UNLIKELY(player->at == player->end)) {
        if (player->later.first == player->later.end)
            return (uint64_t)RUN_ENDED << PLACE_SHIFT;
        open_span(player);
    }
    __builtin_prefetch((const char *)player->at + PREFETCH_BYTES);
    __builtin_prefetch((const char *)player->at + PREFETCH_BYTES + LG_PADDING);
    __builtin_prefetch(lg_record_next(player->at));
    LgView key = lg_record_key(player->at);
    return code_of(key, first_difference(key, last));
}

size_t lg_tournament_take(LgTournament *tournament, const LgRecord **records, size_t most) {
    uint64_t *codes = tournament->codes, code = codes[0];
    size_t count = 0;
    for (; count < most && code >> PLACE_SHIFT != RUN_ENDED; count++) {
        size_t run = run_of(code);
        records[count] = tournament->players[run].at;
        code = advance(&tournament->players[run]) | run;
        for (size_t node = (tournament->n_runs + run) / 2; node; node /= 2)
            code = play(tournament, code, &codes[node]);
    }
    codes[0] = code;
    return count;
}
