#include "mapping/formats/json/rows.h"

#include "mapping/formats/json/cut.h"

enum { MOST_SHOWN = 24, NEARBY = 4096 };

void lg_json_rows_pass(LgJsonSlice *slice, const char *end) {
    const char *first = memchr(slice->at, '\n', end - slice->at);
    if (first)
        slice->line += lg_json_count_lines(first, end - first);
    slice->at = end;
}

static char *explain(const LgJsonSlice *slice, LgJsonFlaw flaw) {
    size_t length = 0;
    while (length < MOST_SHOWN && !g_ascii_iscntrl(flaw.at[length]))
        length++;
    if (!length)
        return g_strdup_printf("not valid JSON: %s", flaw.at < slice->end ? flaw.what : "the row is cut short");
    g_autofree char *shown = g_utf8_make_valid(flaw.at, (gssize)length);
    uint64_t n_lines = lg_json_count_lines(slice->at, flaw.at - slice->at);
    g_autofree char *line = n_lines ? g_strdup_printf(" on line %" G_GUINT64_FORMAT, slice->line + n_lines) : NULL;
    return g_strdup_printf("not valid JSON: %s, at '%s'%s", flaw.what, shown, line ? line : "");
}

/* The end of a row whose brackets pair off before `end`, if what follows looks like another. */
static const char *find_balanced_end(const char *at, const char *end) {
    LgJsonCut cut = *at == '{' || *at == '[' ? lg_json_cut(at, end - at, 1) : (LgJsonCut){0};
    const char *next = at + cut.length;
    lg_json_more(&next);
    return cut.n_rows && (next >= end || *next == '{') ? at + cut.length : NULL;
}

/* Lines that are indented, or start as only the rest of an object can, belong to the row above. */
static const char *find_line_end(const char *at, const char *end) {
    const char *start = at;
    for (; (at = memchr(at, '\n', end - at)); at++) {
        const char *last = at, *next = lg_json_skip_space(at);
        while (last > start + 1 && lg_json_is_space(last[-1]))
            last--;
        if (next == end || (last[-1] == '}' && *next == '{') || (next[-1] == '\n' && !strchr("\"}],", *next)))
            return last;
        at = next - 1;
    }
    return end;
}

const char *lg_json_rows_check(const LgJsonSlice *slice, char **flaw, GError **error) {
    LgJsonFlaw found;
    const char *end = lg_json_skip(slice->at, LG_MAX_NESTING + 1, &found);
    if (end && *slice->at == '{')
        return end;
    *flaw = end ? g_strdup("the row is not a JSON object, so its values have no names") : explain(slice, found);
    if (!slice->in_array) {
        /* To seek the end of a very long line for each of its bad rows would take quadratic time. */
        if (slice->end - slice->at > NEARBY && !memchr(slice->at, '\n', NEARBY) &&
            (end = find_balanced_end(slice->at, slice->at + NEARBY)))
            return end;
        const char *line_end = find_line_end(slice->at, slice->end);
        end = find_balanced_end(slice->at, line_end);
        return end ? end : line_end;
    }
    if (!end && !(end = find_balanced_end(slice->at, slice->end)))
        g_set_error(error, LG_ERROR, LG_ERROR_DATA, "%s:%" G_GUINT64_FORMAT ": %s", slice->path, slice->line, *flaw);
    return end;
}
