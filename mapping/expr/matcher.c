#include "mapping/expr/matcher.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#define MOST_STEPS 10000000
#define MOST_STACK_BYTES (16 << 20)
#define MOST_REMEMBERED 256

struct LgRegex {
    pcre2_code *code;
    uint32_t n_groups;
    bool is_native;
};

struct LgMatcher {
    pcre2_match_data *data;
    const PCRE2_SIZE *offsets;
    pcre2_match_context *limits;
    pcre2_jit_stack *stack;
    GHashTable *remembered[2]; /* By `is_whole`: GBytes to LgRegex. */
};

LgRegex *lg_regex_new(LgView text, bool is_whole, GError **error) {
    uint32_t options = PCRE2_UTF | PCRE2_UCP | PCRE2_NEVER_BACKSLASH_C;
    int problem;
    PCRE2_SIZE offset;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)text.data, text.length, options | (is_whole ? PCRE2_ANCHORED | PCRE2_ENDANCHORED : 0),
                      &problem, &offset, NULL);
    if (!code) {
        PCRE2_UCHAR message[256];
        pcre2_get_error_message(problem, message, sizeof message);
        (void)lg_fail(error, LG_ERROR_USAGE, "the pattern is wrong after %ld characters: %s",
                      g_utf8_strlen(text.data, (gssize)offset), (const char *)message);
        return NULL;
    }
    LgRegex *pattern = g_new0(LgRegex, 1);
    size_t native_size = 0;
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE); /* A system may forbid it, and then PCRE2 interprets. */
    pcre2_pattern_info(code, PCRE2_INFO_JITSIZE, &native_size);
    pcre2_pattern_info(code, PCRE2_INFO_CAPTURECOUNT, &pattern->n_groups);
    pattern->code = code;
    pattern->is_native = native_size > 0;
    return pattern;
}

void lg_regex_free(LgRegex *pattern) {
    pcre2_code_free(pattern->code);
    g_free(pattern);
}

unsigned lg_regex_groups(const LgRegex *pattern) {
    return MIN(pattern->n_groups, LG_MOST_GROUPS);
}

static void free_matcher(void *data) {
    LgMatcher *matcher = data;
    pcre2_match_data_free(matcher->data);
    pcre2_match_context_free(matcher->limits);
    pcre2_jit_stack_free(matcher->stack);
    for (size_t i = 0; i < G_N_ELEMENTS(matcher->remembered); i++)
        g_hash_table_unref(matcher->remembered[i]);
    g_free(matcher);
}

LgMatcher *lg_matcher_get(void) {
    static GPrivate own = G_PRIVATE_INIT(free_matcher);
    LgMatcher *matcher = g_private_get(&own);
    if (matcher)
        return matcher;
    matcher = g_new(LgMatcher, 1);
    matcher->data = pcre2_match_data_create(LG_MOST_GROUPS + 1, NULL);
    matcher->offsets = pcre2_get_ovector_pointer(matcher->data);
    matcher->limits = pcre2_match_context_create(NULL);
    matcher->stack = pcre2_jit_stack_create(32 << 10, MOST_STACK_BYTES, NULL);
    pcre2_jit_stack_assign(matcher->limits, NULL, matcher->stack);
    pcre2_set_match_limit(matcher->limits, MOST_STEPS);
    pcre2_set_heap_limit(matcher->limits, MOST_STACK_BYTES >> 10);
    for (size_t i = 0; i < G_N_ELEMENTS(matcher->remembered); i++)
        matcher->remembered[i] = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                                       (GDestroyNotify)lg_regex_free);
    g_private_set(&own, matcher);
    return matcher;
}

const LgRegex *lg_matcher_compile(LgMatcher *matcher, LgView text, bool is_whole, GError **error) {
    GHashTable *remembered = matcher->remembered[is_whole];
    g_autoptr(GBytes) key = g_bytes_new(text.data, text.length);
    LgRegex *pattern = g_hash_table_lookup(remembered, key);
    if (pattern || !(pattern = lg_regex_new(text, is_whole, error)))
        return pattern;
    if (g_hash_table_size(remembered) == MOST_REMEMBERED)
        g_hash_table_remove_all(remembered);
    g_hash_table_insert(remembered, g_steal_pointer(&key), pattern);
    return pattern;
}

LgMatch lg_matcher_find(LgMatcher *matcher, const LgRegex *pattern, LgView text, size_t start, bool must_advance) {
    uint32_t options = PCRE2_NO_UTF_CHECK | (must_advance ? PCRE2_NOTEMPTY_ATSTART : 0);
    int result = (pattern->is_native ? pcre2_jit_match : pcre2_match)(pattern->code, (PCRE2_SPTR)text.data, text.length,
                                                                      start, options, matcher->data, matcher->limits);
    return result >= 0 ? LG_MATCH_FOUND : result == PCRE2_ERROR_NOMATCH ? LG_MATCH_NONE : LG_MATCH_GAVE_UP;
}

LgView lg_matcher_group(const LgMatcher *matcher, LgView text, unsigned group) {
    const PCRE2_SIZE *ends = matcher->offsets + (size_t)group * 2;
    return ends[0] == PCRE2_UNSET ? (LgView){text.data, 0, true} : (LgView){text.data + ends[0], ends[1] - ends[0]};
}
