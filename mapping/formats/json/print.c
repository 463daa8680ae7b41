#include "mapping/formats/json/print.h"

#include <math.h>

#include "mapping/formats/json/bytes.h"
#include "mapping/formats/text/print_cells.h"
#include "mapping/text/print_digits.h"

static inline bool needs_escape(char c) {
    return c == '"' || c == '\\' || (unsigned char)c < ' ';
}

static inline uint32_t find_special(LgJsonBytes bytes) {
    return lg_json_bits((bytes == '"') | (bytes == '\\') | ((bytes & -32) == 0));
}

static void print_escape(LgBuffer *out, char c) {
    static const char letters[] = {
        ['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n', ['\f'] = 'f', ['\r'] = 'r', ['"'] = '"', ['\\'] = '\\'};
    char *at = lg_buffer_reserve(out, sizeof "\\u0000"), letter = letters[(unsigned char)c];
    at[0] = '\\';
    at[1] = letter;
    out->length += letter ? 2 : g_snprintf(at, sizeof "\\u0000", "\\u%04x", c);
}

static void print_any_string(LgBuffer *out, const char *at, size_t length) {
    lg_buffer_append_byte(out, '"');
    for (const char *end = at + length; at < end;) {
        const char *start = at;
        while (at < end && !needs_escape(*at))
            at++;
        lg_buffer_append(out, start, at - start);
        if (at < end)
            print_escape(out, *at++);
    }
    lg_buffer_append_byte(out, '"');
}

static void print_name(LgBuffer *out, const char *name) {
    print_any_string(out, name, strlen(name));
}

void lg_json_print_lead(LgBuffer *out, size_t position, const char *name) {
    lg_buffer_append(out, ",", position > 0);
    print_name(out, name);
    lg_buffer_append_byte(out, ':');
}

/* Copies while it looks for anything to escape, which most text lacks, and fails if it finds some. */
static inline bool quote_plain_text(LgView text, char *to) {
    size_t at = 0;
    do {
        LgJsonBytes low = lg_json_load(text.data + at), high = lg_json_load(text.data + at + sizeof low);
        uint64_t special = find_special(low) | find_special(high) << sizeof low;
        memcpy(to + 1 + at, &low, sizeof low);
        memcpy(to + 1 + at + sizeof low, &high, sizeof high);
        if (special & ((UINT64_C(1) << MIN(text.length - at, 2 * sizeof low)) - 1))
            return false;
        at += 2 * sizeof low;
    } while (at < text.length);
    to[0] = to[text.length + 1] = '"';
    return true;
}

static inline void print_text(LgBuffer *out, LgView text) {
    if (quote_plain_text(text, lg_buffer_reserve(out, (size_t)text.length + 2)))
        out->length += (size_t)text.length + 2;
    else
        print_any_string(out, text.data, text.length);
}

static void print_binary(LgBuffer *out, LgView bytes) {
    g_autofree char *text = g_base64_encode((const guchar *)bytes.data, bytes.length);
    print_name(out, text);
}

static inline size_t print_quoted(LgType type, const void *value, char *out) {
    size_t length =
        type.id == LG_DATE ? lg_print_date(*(const int64_t *)value, out + 1) : lg_print_value(type, value, out + 1);
    out[0] = out[length + 1] = '"';
    return length + 2;
}

static inline void print_plain(LgBuffer *out, LgType type, const void *value, bool quoted) {
    char *at = lg_buffer_reserve(out, LG_PRINT_MAX + 2);
    out->length += quoted ? print_quoted(type, value, at) : lg_print_value(type, value, at);
}

static bool is_quoted(LgTypeId id) {
    return id == LG_DATE || id == LG_TIME || id == LG_TIMESTAMP;
}

/* Readers take 3 for a whole number, and -0 for 0. */
static inline bool needs_point(double value, const char *text, size_t length) {
    return value == trunc(value) && !memchr(text, 'e', length);
}

static gboolean print_real(LgBuffer *out, LgType type, const double *value, LgJsonUse use, GError **error) {
    if (!isfinite(*value) && use == LG_JSON_EXACT)
        return lg_fail(error, LG_ERROR_DATA,
                       "JSON has no way to write %s\n  turn such values into NULL or text, or write Parquet",
                       isnan(*value) ? "NaN" : "infinity");
    size_t start = out->length;
    print_plain(out, type, value, !isfinite(*value));
    if (isfinite(*value) && needs_point(*value, out->data + start, out->length - start))
        lg_buffer_append(out, ".0", 2);
    return TRUE;
}

/* A column, with what is the same for all its entries worked out. */
typedef struct Node Node;
struct Node {
    LgTypeId id;
    const void *values;
    const uint64_t *valid;
    const LgColumn *column;
    LgView lead; /* Of a struct's member: the comma, if any, and its key. */
    Node *members;
};

typedef struct {
    LgBuffer *out;
    LgJsonUse use;
    GError **error;
} Printing;

/* Moves what follows `start` out of `text`. */
static LgView move_to_arena(LgBuffer *text, size_t start, LgArena *arena) {
    size_t length = text->length - start;
    char *copy = lg_arena_take(arena, length);
    lg_copy_padded(copy, text->data + start, length);
    text->length = start;
    return (LgView){copy, length};
}

static Node make_node(const LgColumn *column, LgBuffer *scratch, LgArena *arena) {
    Node node = {column->type.id, column->values, column->valid, column};
    if (!lg_type_is_nested(column->type))
        return node;
    const LgMembers *members = column->type.members;
    node.members = lg_arena_new(arena, Node, members->count);
    for (size_t i = 0, start = scratch->length; i < members->count; i++) {
        node.members[i] = make_node(&column->children[i], scratch, arena);
        if (node.id == LG_STRUCT) {
            lg_json_print_lead(scratch, i, members->items[i].name);
            node.members[i].lead = move_to_arena(scratch, start, arena);
        }
    }
    return node;
}

static gboolean print_other(const Printing *printing, const Node *node, size_t entry);

G_ALWAYS_INLINE static inline gboolean print_entry(const Printing *printing, const Node *node, size_t entry) {
    LgBuffer *out = printing->out;
    if (node->id == LG_NULL || (node->valid && !lg_bits_get(node->valid, entry)))
        lg_buffer_append(out, "null", 4);
    else if (node->id == LG_TEXT)
        print_text(out, ((const LgView *)node->values)[entry]);
    else if (lg_type_is_integer((LgType){node->id})) {
        char *at = lg_buffer_reserve(out, LG_PRINT_MAX);
        out->length += lg_put_decimal(((const int64_t *)node->values)[entry], 0, at);
    } else
        return print_other(printing, node, entry);
    return TRUE;
}

static gboolean print_key(const Printing *printing, const Node *keys, size_t entry) {
    LgBuffer *out = printing->out;
    if (!lg_column_is_valid(keys->column, entry) && printing->use == LG_JSON_EXACT)
        return lg_fail(printing->error, LG_ERROR_DATA, "JSON has no way to write a map's key that is NULL");
    size_t start = out->length;
    if (!print_entry(printing, keys, entry))
        return FALSE;
    if (out->data[start] != '"') {
        g_autofree char *text = g_strndup(out->data + start, out->length - start);
        out->length = start;
        print_name(out, text);
    }
    lg_buffer_append_byte(out, ':');
    return TRUE;
}

static gboolean print_struct(const Printing *printing, const Node *node, size_t entry) {
    lg_buffer_append_byte(printing->out, '{');
    for (const Node *member = node->members, *end = member + node->column->type.members->count; member < end;
         member++) {
        lg_copy_padded(lg_buffer_extend(printing->out, member->lead.length), member->lead.data, member->lead.length);
        if (!print_entry(printing, member, entry))
            return FALSE;
    }
    lg_buffer_append_byte(printing->out, '}');
    return TRUE;
}

static gboolean print_list_or_map(const Printing *printing, const Node *node, LgSpan span) {
    const bool is_map = node->id == LG_MAP;
    lg_buffer_append_byte(printing->out, is_map ? '{' : '[');
    for (size_t i = 0; i < span.count; i++) {
        if (i)
            lg_buffer_append_byte(printing->out, ',');
        if ((is_map && !print_key(printing, node->members, span.start + i)) ||
            !print_entry(printing, &node->members[is_map], span.start + i))
            return FALSE;
    }
    lg_buffer_append_byte(printing->out, is_map ? '}' : ']');
    return TRUE;
}

static gboolean print_other(const Printing *printing, const Node *node, size_t entry) {
    const LgType *type = &node->column->type;
    switch (node->id) {
    case LG_STRUCT:
        return print_struct(printing, node, ((const LgSpan *)node->values)[entry].start);
    case LG_LIST:
    case LG_MAP:
        return print_list_or_map(printing, node, ((const LgSpan *)node->values)[entry]);
    case LG_BINARY:
        print_binary(printing->out, ((const LgView *)node->values)[entry]);
        return TRUE;
    case LG_FLOAT:
    case LG_DOUBLE:
        return print_real(printing->out, *type, (const double *)node->values + entry, printing->use, printing->error);
    default:
        print_plain(printing->out, *type, (const char *)node->values + entry * lg_type_width(*type),
                    is_quoted(node->id));
        return TRUE;
    }
}

gboolean lg_json_print(LgBuffer *out, const LgColumn *column, size_t entry, LgJsonUse use, GError **error) {
    LgArena arena;
    lg_arena_init(&arena, out->pool);
    Node node = make_node(column, out, &arena);
    gboolean printed = print_entry(&(Printing){out, use, error}, &node, entry);
    lg_arena_clear(&arena);
    return printed;
}

static void print_text_cells(const LgColumn *column, size_t first, size_t count, LgView null, LgArena *arena,
                             LgView *cells) {
    const LgView *values = (const LgView *)column->values + first;
    g_auto(LgBuffer) escaped = {.pool = arena->pool};
    for (size_t i = 0; i < count; i++) {
        if (!lg_column_is_valid(column, first + i)) {
            cells[i] = null;
            continue;
        }
        char *to = lg_arena_take(arena, (size_t)values[i].length + 2);
        cells[i] = (LgView){to, values[i].length + 2};
        if (!quote_plain_text(values[i], to)) {
            print_any_string(&escaped, values[i].data, values[i].length);
            cells[i] = move_to_arena(&escaped, 0, arena);
        }
    }
}

/* Prints them all before moving any, since reading what was only just written in small pieces stalls the processor. */
static gboolean print_any_cells(LgJsonUse use, LgView null, const LgColumn *column, size_t first, size_t count,
                                LgArena *arena, LgView *cells, GError **error) {
    g_auto(LgBuffer) text = {.pool = arena->pool};
    lg_buffer_reserve(&text, count * LG_PRINT_MAX);
    const Node node = make_node(column, &text, arena);
    const Printing printing = {&text, use, error};
    for (size_t i = 0; i < count; i++) {
        size_t start = text.length;
        if (lg_column_is_valid(column, first + i) && !print_other(&printing, &node, first + i))
            return FALSE;
        cells[i].length = text.length - start;
    }
    const char *at = move_to_arena(&text, 0, arena).data;
    for (size_t i = 0; i < count; i++) {
        size_t length = cells[i].length;
        cells[i] = length ? (LgView){at, length} : null;
        at += length;
    }
    return TRUE;
}

/* Fails, having done nothing, unless all are finite. */
static bool print_finite_cells(const LgColumn *column, size_t first, size_t count, LgView null, LgArena *arena,
                               LgView *cells) {
    const double *values = (const double *)column->values + first;
    for (size_t i = 0; i < count; i++)
        if (!isfinite(values[i]))
            return false;
    lg_print_cells(column, first, count, null, false, arena, cells);
    for (size_t i = 0; i < count; i++) {
        LgView cell = cells[i];
        if (lg_column_is_valid(column, first + i) && needs_point(values[i], cell.data, cell.length)) {
            char *longer = lg_arena_take(arena, cell.length + 2);
            lg_copy_padded(longer, cell.data, cell.length);
            longer[cell.length] = '.';
            longer[cell.length + 1] = '0';
            cells[i] = (LgView){longer, cell.length + 2};
        }
    }
    return true;
}

gboolean lg_json_print_cells(LgJsonUse use, LgView null, const LgColumn *column, size_t first, size_t count,
                             LgArena *arena, LgView *cells, GError **error) {
    const LgTypeId id = column->type.id;
    if (id == LG_DOUBLE && print_finite_cells(column, first, count, null, arena, cells))
        return TRUE;
    if (id == LG_TEXT)
        print_text_cells(column, first, count, null, arena, cells);
    else if (id == LG_BINARY || id == LG_FLOAT || id == LG_DOUBLE || lg_type_is_nested(column->type))
        return print_any_cells(use, null, column, first, count, arena, cells, error);
    else
        lg_print_cells(column, first, count, null, is_quoted(id), arena, cells);
    return TRUE;
}
