/* Regular expressions, by PCRE2. Threads: any; each keeps its own working memory. */
#pragma once
#include "mapping/column/type.h"

#define LG_MOST_GROUPS 99

typedef struct LgRegex LgRegex;

/* If `is_whole`, it matches only all of a text. LG_ERROR_USAGE. */
LgRegex *lg_regex_new(LgView text, bool is_whole, GError **error);
void lg_regex_free(LgRegex *pattern);

/* How many groups can be asked for, besides 0. */
unsigned lg_regex_groups(const LgRegex *pattern);

typedef struct LgMatcher LgMatcher;

/* The calling thread's. */
LgMatcher *lg_matcher_get(void);

/* As lg_regex_new(), but remembers recent patterns. The result is borrowed until the next call. */
const LgRegex *lg_matcher_compile(LgMatcher *matcher, LgView text, bool is_whole, GError **error);

typedef enum { LG_MATCH_NONE, LG_MATCH_FOUND, LG_MATCH_GAVE_UP } LgMatch;

/* Seeks from byte `start` on. After an empty match there, `must_advance` keeps it from being found again. */
LgMatch lg_matcher_find(LgMatcher *matcher, const LgRegex *pattern, LgView text, size_t start, bool must_advance);

/* A group of the last match, with `null` set if it took no part. */
LgView lg_matcher_group(const LgMatcher *matcher, LgView text, unsigned group);
