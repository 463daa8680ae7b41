#include "common/suggest.h"

#include <string.h>

enum { LONGEST_COMPARED = 64, MOST_LISTED = 24 };

/* Edits between two names, case aside. A swap of neighbours counts as one. */
static size_t distance(const char *a, const char *b) {
    size_t n = strlen(a), m = strlen(b);
    if (n > LONGEST_COMPARED || m > LONGEST_COMPARED)
        return G_MAXSIZE;

    guint8 edits[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1] = {0};
    for (size_t i = 0; i <= n; i++) {
        for (size_t j = 0; j <= m; j++) {
            if (i == 0 || j == 0) {
                edits[i][j] = i + j;
                continue;
            }
            int best = edits[i - 1][j - 1] + (g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]));
            best = MIN(best, MIN(edits[i - 1][j], edits[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, edits[i - 2][j - 2] + 1);
            edits[i][j] = best;
        }
    }
    return edits[n][m];
}

char *lg_suggest(const char *given, const char *const *known) {
    const char *closest = NULL;
    size_t least = strlen(given) / 3 + 1;
    for (size_t i = 0; known[i]; i++) {
        size_t edits = distance(given, known[i]);
        if (edits < least) {
            least = edits;
            closest = known[i];
        }
    }
    if (closest)
        return g_strdup_printf("; did you mean %s?", closest);

    GString *hint = g_string_new(NULL);
    for (size_t i = 0; known[i] && i <= MOST_LISTED; i++)
        g_string_append_printf(hint, "%s%s", i ? ", " : "; expected one of: ", i < MOST_LISTED ? known[i] : "...");
    return g_string_free(hint, FALSE);
}
