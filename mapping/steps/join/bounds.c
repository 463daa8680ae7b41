#include "mapping/steps/join/bounds.h"

#include <stdlib.h>

#include "mapping/expr/kernels.h"

enum { FEW_ROWS = 16, CACHE_LINE = 64 }; /* So few are quicker to try one by one. */
enum { RECENT_VALUES = 4096, LOOKAHEAD = 16 };

/* A key with its first 16 bytes as a number, which settles most comparisons. */
typedef struct {
    LgUint128 head;
    const char *data;
    uint32_t length, place;
} Value;

/* The different values of one bound, rising. */
typedef struct {
    Value *values;
    size_t count;
} Scale;

typedef struct {
    uint32_t least, most;
} Extent;

struct LgBoundIndex {
    const LgPairing *pairing;
    const LgRecord *const *members;
    size_t n_members;
    size_t leader; /* The bound that each group is sorted by. */
    Scale scales[LG_MAX_BOUNDS];

    /* Node i has children 2i and 2i + 1, and the leaves begin at `n_members`. A node is an extent of ranks for each
     * bound, and then one of places in `members`. */
    Extent *tree;
};

/* The ranks from `from` up to `to`; for !=, all but those. */
typedef struct {
    uint32_t from, to;
    bool is_inverted;
} Wanted;

typedef struct {
    const LgBoundIndex *index;
    Wanted wanted[LG_MAX_BOUNDS];
    LgBuffer *places; /* uintptr_t, each to make way for its record. */
} Search;

size_t lg_bound_index_row_cost(const LgPairing *pairing) {
    size_t n_bounds = pairing->n_bounds; /* qsort() may take a copy. */
    return n_bounds ? (n_bounds + 1) * (sizeof(Value) + 3 * sizeof(Extent)) : 0;
}

static inline Extent *node_at(const LgBoundIndex *index, size_t node) {
    return index->tree + node * (index->pairing->n_bounds + 1);
}

static inline Value value_of(LgView key, uint32_t place) {
    g_assert(key.data);
    uint64_t second = key.length > sizeof second ? lg_key_word(key, sizeof second) : 0;
    return (Value){(LgUint128)lg_key_word(key, 0) << 64 | second, key.data, key.length, place};
}

static inline int compare_values(const void *one, const void *other) {
    const Value *a = one, *b = other;
    if (G_UNLIKELY(a->length > sizeof a->head && a->head == b->head))
        return lg_key_compare((LgView){a->data, a->length}, (LgView){b->data, b->length});
    return (a->head > b->head) - (a->head < b->head);
}

static inline Extent *leaf_extent(const LgBoundIndex *index, size_t place, size_t bound) {
    return &node_at(index, index->n_members + place)[bound];
}

/* Lists a bound's values and gives their number. Bounds such as dates repeat a lot, so one that was seen lately is left
 * out. Each leaf's `least` is set to the place that stands for it in the list. */
static size_t list_values(LgBoundIndex *index, size_t bound, Value *values) {
    const Value *recent[RECENT_VALUES] = {0};
    size_t count = 0;
    for (size_t place = 0; place < index->n_members; place++) {
        LgView bounds[LG_MAX_BOUNDS] = {0};
        __builtin_prefetch(index->members[MIN(place + LOOKAHEAD, index->n_members - 1)]);
        lg_entry_bounds(index->members[place], bounds);
        values[count] = value_of(bounds[bound], place);
        const Value **seen = &recent[lg_key_hash(bounds[bound]) % RECENT_VALUES];
        if (!*seen || compare_values(*seen, &values[count]))
            *seen = &values[count++];
        leaf_extent(index, place, bound)->least = (*seen)->place;
    }
    return count;
}

static void rank_bound(LgBoundIndex *index, size_t bound, LgPool *pool) {
    Scale *scale = &index->scales[bound];
    scale->values = lg_pool_take(pool, index->n_members * sizeof(Value));
    size_t n_listed = list_values(index, bound, scale->values);
    qsort(scale->values, n_listed, sizeof(Value), compare_values);
    for (size_t i = 0; i < n_listed; i++) {
        Value value = scale->values[i];
        if (!scale->count || compare_values(&scale->values[scale->count - 1], &value))
            scale->values[scale->count++] = value;
        leaf_extent(index, value.place, bound)->most = scale->count - 1;
    }
    for (size_t place = 0; place < index->n_members; place++) {
        Extent *leaf = leaf_extent(index, place, bound);
        uint32_t rank = leaf_extent(index, leaf->least, bound)->most;
        *leaf = (Extent){rank, rank};
    }
}

static int compare_leaves(const void *one, const void *other, void *index) {
    size_t leader = ((const LgBoundIndex *)index)->leader;
    uint32_t a = ((const Extent *)one)[leader].least, b = ((const Extent *)other)[leader].least;
    return (a > b) - (a < b);
}

static void sort_groups(LgBoundIndex *index) {
    const LgRecord *const *members = index->members;
    for (size_t start = 0, end = 0; start < index->n_members; start = end) {
        while (end < index->n_members && lg_key_equal(lg_record_key(members[start]), lg_record_key(members[end])))
            end++;
        qsort_r(node_at(index, index->n_members + start), end - start, (index->pairing->n_bounds + 1) * sizeof(Extent),
                compare_leaves, index);
    }
}

static bool is_inverted(unsigned order) {
    return order == (LG_LESS | LG_GREATER);
}

LgBoundIndex *lg_bound_index_new(const LgPairing *pairing, const LgRecord *const *members, size_t n_members,
                                 LgPool *pool) {
    size_t n_bounds = pairing->n_bounds;
    LgBoundIndex *index = g_new(LgBoundIndex, 1);
    *index = (LgBoundIndex){pairing, members, n_members,
                            .tree = lg_pool_take(pool, 2 * n_members * (n_bounds + 1) * sizeof(Extent))};
    while (index->leader + 1 < n_bounds && is_inverted(pairing->orders[index->leader]))
        index->leader++;
    for (size_t bound = 0; bound < n_bounds; bound++)
        rank_bound(index, bound, pool);
    for (size_t place = 0; place < n_members; place++)
        *leaf_extent(index, place, n_bounds) = (Extent){place, place};
    sort_groups(index);

    for (size_t node = n_members; node-- > 1;) {
        const Extent *left = node_at(index, 2 * node), *right = node_at(index, 2 * node + 1);
        for (size_t i = 0; i <= n_bounds; i++)
            node_at(index, node)[i] = (Extent){MIN(left[i].least, right[i].least), MAX(left[i].most, right[i].most)};
    }
    return index;
}

static Wanted want(const Scale *scale, unsigned order, LgView key) {
    Value value = value_of(key, 0);
    const Value *at = scale->values;
    for (size_t left = scale->count; left > 1; left -= left / 2)
        at += (compare_values(&at[left / 2], &value) <= 0) * (left / 2);
    int sign = compare_values(at, &value);
    uint32_t below = at - scale->values + (sign < 0), through = at - scale->values + (sign <= 0);
    if (is_inverted(order))
        return (Wanted){below, through, true};
    if (order & LG_LESS)
        return (Wanted){0, order & LG_EQUAL ? through : below};
    return (Wanted){order & LG_EQUAL ? below : through, scale->count};
}

/* The first leaf of a group whose leading bound has at least that rank. */
static size_t first_leaf_from(const LgBoundIndex *index, LgKeyRun group, uint32_t rank) {
    size_t leaf = index->n_members + group.start;
    for (size_t left = rank ? group.count : 0; left > 1; left -= left / 2)
        leaf += (node_at(index, leaf + left / 2)[index->leader].least < rank) * (left / 2);
    return leaf + (node_at(index, leaf)[index->leader].least < rank);
}

static inline bool may_suit(const Search *search, size_t node) {
    const Extent *extents = node_at(search->index, node);
    for (size_t i = search->index->pairing->n_bounds; i-- > 0;) {
        Wanted wanted = search->wanted[i];
        if (wanted.is_inverted ? extents[i].least >= wanted.from && extents[i].most < wanted.to
                               : extents[i].most < wanted.from || extents[i].least >= wanted.to)
            return false;
    }
    return true;
}

/* Whether a row in these places could change what has been found. */
static bool may_matter(const Search *search, Extent places) {
    if (!search->places->length)
        return true;
    uintptr_t best = *(uintptr_t *)search->places->data;
    switch (search->index->pairing->multiple) {
    case LG_MULTIPLE_ALL:
        return true;
    case LG_MULTIPLE_ERROR:
        return search->places->length == sizeof best;
    case LG_MULTIPLE_LAST:
        return places.most > best;
    default:
        return places.least < best;
    }
}

/* Takes a node that may suit. */
static void visit(Search *search, size_t node) {
    const LgBoundIndex *index = search->index;
    size_t n_bounds = index->pairing->n_bounds;
    LgMultiple multiple = index->pairing->multiple;
    Extent places = node_at(index, node)[n_bounds];
    if (!may_matter(search, places))
        return;
    if (node >= index->n_members) {
        if (multiple != LG_MULTIPLE_ALL && multiple != LG_MULTIPLE_ERROR)
            search->places->length = 0;
        lg_buffer_append(search->places, &(uintptr_t){places.least}, sizeof(uintptr_t));
        return;
    }
    /* The child with the best place goes first, so that the other can mostly be passed over. */
    Extent right = node_at(index, 2 * node + 1)[n_bounds];
    size_t child = 2 * node + (multiple == LG_MULTIPLE_LAST ? right.most == places.most : right.least == places.least);
    if (may_suit(search, child))
        visit(search, child);
    if (may_suit(search, child ^ 1))
        visit(search, child ^ 1);
}

static int compare_places(const void *one, const void *other) {
    uintptr_t a = *(const uintptr_t *)one, b = *(const uintptr_t *)other;
    return (a > b) - (a < b);
}

static void visit_run(Search *search, size_t from, size_t to) {
    for (; from < to; from = (from + 1) / 2, to /= 2) {
        if (from % 2 && may_suit(search, from))
            visit(search, from);
        if (to % 2 && may_suit(search, to - 1))
            visit(search, to - 1);
    }
}

/* Takes up to FEW_ROWS. They are tried without branches, since which of them suit cannot be foreseen. */
static void visit_leaves(Search *search, size_t first, size_t count) {
    const LgBoundIndex *index = search->index;
    unsigned suiting = ~(~0U << count);
    for (size_t bound = 0; bound < index->pairing->n_bounds; bound++) {
        Wanted wanted = search->wanted[bound];
        unsigned within = 0;
        for (size_t i = count; i-- > 0;)
            within = 2 * within + (node_at(index, first + i)[bound].least - wanted.from < wanted.to - wanted.from);
        suiting &= wanted.is_inverted ? ~within : within;
    }
    for (; suiting; suiting &= suiting - 1)
        visit(search, first + __builtin_ctz(suiting));
}

void lg_bound_index_prefetch(const LgBoundIndex *index, LgKeyRun group) {
    size_t start = index->n_members + group.start;
    const char *end = (const char *)node_at(index, start + MIN(group.count, FEW_ROWS));
    for (const char *at = (const char *)node_at(index, start); at < end; at += CACHE_LINE)
        __builtin_prefetch(at);
    __builtin_prefetch((const void *)&index->members[group.start]);
}

void lg_bound_index_find(const LgBoundIndex *index, LgKeyRun group, const LgView *bounds, LgBuffer *found) {
    Search search;
    search.index = index;
    search.places = found;
    found->length = 0;
    Wanted lead = {0};
    for (size_t i = 0; i < index->pairing->n_bounds; i++) {
        search.wanted[i] = want(&index->scales[i], index->pairing->orders[i], bounds[i]);
        if (i == index->leader)
            lead = search.wanted[i];
    }

    size_t start = index->n_members + group.start;
    if (group.count <= FEW_ROWS)
        visit_leaves(&search, start, group.count);
    else if (lead.is_inverted)
        visit_run(&search, start, start + group.count);
    else
        visit_run(&search, first_leaf_from(index, group, lead.from), first_leaf_from(index, group, lead.to));

    uintptr_t *places = (uintptr_t *)found->data;
    size_t count = found->length / sizeof *places;
    if (count > 1)
        qsort(places, count, sizeof *places, compare_places);
    for (size_t i = 0; i < count; i++)
        memcpy(&places[i], (const void *)&index->members[places[i]], sizeof *places);
}

void lg_bound_index_free(LgBoundIndex *index) {
    for (size_t i = 0; i < index->pairing->n_bounds; i++)
        lg_pool_give(index->scales[i].values);
    lg_pool_give(index->tree);
    g_free(index);
}
