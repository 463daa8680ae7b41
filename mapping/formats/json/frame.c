#include "mapping/formats/json/frame.h"

static void take_string_byte(LgJsonFrame *frame, char c) {
    if (frame->key_length < sizeof frame->key - LG_PADDING - 1)
        frame->key[frame->key_length++] = c;
    frame->in_string = frame->escaped || c != '"';
    frame->escaped = !frame->escaped && c == '\\';
}

/* How much of the path leads to the value that starts here, or 0 if it is not on the path. */
static size_t match_key(LgJsonFrame *frame, LgArena *arena) {
    LgView key;
    frame->key[frame->key_length] = '\0';
    if (!frame->before_value || frame->n_matched != frame->depth || !lg_json_string(frame->key, arena, &key))
        return 0;
    const char *rest = frame->records + frame->matched[frame->depth - 1];
    if (strlen(rest) < key.length || memcmp(rest, key.data, key.length) != 0 ||
        (rest[key.length] && rest[key.length] != '.'))
        return 0;
    return rest + key.length + (rest[key.length] == '.') - frame->records;
}

static gboolean take_outermost(LgJsonFrame *frame, char c, GError **error) {
    frame->in_rows = c == '[' && !frame->records;
    if (frame->in_rows)
        return TRUE;
    if (!frame->records)
        return lg_fail(error, LG_ERROR_DATA, "more text follows the array of rows");
    if (c != '{')
        return lg_fail(error, LG_ERROR_DATA,
                       "expected an object with the key \"%s\"; if the file holds only rows, remove records",
                       frame->records);
    *frame = (LgJsonFrame){frame->records, .depth = 1, .n_matched = 1};
    return TRUE;
}

static gboolean take_byte(LgJsonFrame *frame, char c, LgArena *arena, GError **error) {
    size_t matched = match_key(frame, arena);
    frame->before_value = c == ':';
    if (matched && !frame->records[matched]) {
        frame->found = true;
        frame->in_rows = c == '[';
        return c == '[' || c == 'n' ||
               lg_fail(error, LG_ERROR_DATA, "\"%s\" is not an array; set records to the path of one, as in data.items",
                       frame->records);
    }
    if (c == '"') {
        frame->in_string = true;
        frame->key[0] = c;
        frame->key_length = 1;
    } else if (c == '{' || c == '[') {
        if (matched && c == '{' && frame->depth < LG_MAX_NESTING)
            frame->matched[frame->n_matched++] = matched;
        frame->depth++;
    } else if (c == '}' || c == ']') {
        frame->depth--;
        frame->n_matched = MIN(frame->n_matched, frame->depth);
    }
    return frame->depth || frame->found ||
           lg_fail(error, LG_ERROR_DATA, "the object that ends here has no key \"%s\"; check records on the source",
                   frame->records);
}

gboolean lg_json_frame_skip(LgJsonFrame *frame, char **at, const char *end, LgArena *arena, GError **error) {
    for (; *at < end && !frame->in_rows; ++*at) {
        char c = **at;
        if (frame->in_string)
            take_string_byte(frame, c);
        else if (!lg_json_is_space(c) &&
                 !(frame->depth ? take_byte(frame, c, arena, error) : take_outermost(frame, c, error)))
            return FALSE;
        **at = c == '\n' ? c : ' ';
    }
    return TRUE;
}

/* Gives the end of the object, or NULL if it has a flaw or the rows. `path` is left as it was unless it has the rows.
 */
static const char *search(const char *at, unsigned depth, GString *path, LgArena *arena) {
    size_t start = path->len;
    at = lg_json_skip_space(at + 1);
    for (bool more = *at != '}'; more; more = lg_json_more(&at)) {
        LgView key;
        LgJsonFlaw flaw;
        if (!(at = lg_json_key(at, arena, &key)))
            return NULL;
        g_string_append_printf(path, "%s%.*s", start ? "." : "", (int)key.length, key.data);
        size_t length = path->len;
        if (*at == '[' && *lg_json_skip_space(at + 1) == '{')
            return NULL;
        at = *at == '{' && depth ? search(at, depth - 1, path, arena) : lg_json_skip(at, depth, &flaw);
        if (path->len == length)
            g_string_truncate(path, start);
        if (!at)
            return NULL;
    }
    return *at == '}' ? at + 1 : NULL;
}

char *lg_json_find_rows(const char *object, LgArena *arena) {
    GString *path = g_string_new(NULL);
    if (*object == '{')
        search(object, LG_MAX_NESTING, path, arena);
    return g_string_free(path, !path->len);
}
