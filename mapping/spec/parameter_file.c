#include "mapping/spec/parameter_file.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define USE_SECTIONS "#USE_SECTIONS"

/* Its texts point into the file's. */
typedef struct {
    const char *heading; /* NULL in the global section. */
    unsigned heading_line;
    const char *name, *value;
} Entry;

struct LgParameterFile {
    char *shown;
    char *text;
    bool uses_sections;
    GArray *entries;
};

#define fail_at(file, line, error, format, ...)                                                                        \
    lg_fail(error, LG_ERROR_USAGE, "%s:%u: " format, (file)->shown, line, ##__VA_ARGS__)

void lg_parameter_file_free(LgParameterFile *file) {
    g_array_unref(file->entries);
    g_free(file->text);
    g_free(file->shown);
    g_free(file);
}

/* Text pasted from a page brings no-break spaces, and files joined by cat a mark in the middle. */
static bool is_blank(const char *at) {
    return g_unichar_isspace(g_utf8_get_char(at)) || g_str_has_prefix(at, BYTE_ORDER_MARK);
}

static char *trim(char *text) {
    char *end = text + strlen(text);
    while (end > text && is_blank(g_utf8_prev_char(end)))
        end = g_utf8_prev_char(end);
    *end = '\0';
    while (text < end && is_blank(text))
        text = g_utf8_next_char(text);
    return text;
}

/* The task in [project].[folder].[task], [folder.WF:workflow.ST:task] or [task], case-folded. */
static char *last_part(const char *heading) {
    const char *start = strrchr(heading, '[') + 1, *colon = strrchr(start, ':');
    if (start == heading + 1 && colon)
        start = colon + 1;
    g_autofree char *part = g_strndup(start, strlen(start) - 1);
    return g_utf8_casefold(trim(part), -1);
}

static gboolean read_heading(const LgParameterFile *file, char *line, unsigned number, Entry *section, GError **error) {
    if (!g_str_has_suffix(line, "]"))
        return fail_at(file, number, error, "a heading must end with ]; put a comment on a line of its own");
    g_autofree char *part = last_part(line);
    bool is_global = strrchr(line, '[') == line && g_str_equal(part, "global");
    *section = (Entry){is_global ? NULL : line, number};
    return TRUE;
}

/* As in Informatica, a line that is neither a heading nor an entry is a comment. */
static gboolean read_line(LgParameterFile *file, char *line, unsigned number, Entry *section, GError **error) {
    file->uses_sections |= g_ascii_strcasecmp(line, USE_SECTIONS) == 0;
    if (*line == '[')
        return read_heading(file, line, number, section, error);

    char *equals = strchr(line, '=');
    if (!equals)
        return *line != '$' || fail_at(file, number, error, "this line has no =; write name=value");
    *equals = '\0';
    Entry entry = {section->heading, section->heading_line, trim(line), trim(equals + 1)};
    g_autofree char *name = lg_parameter_bare_name(entry.name);
    if (name)
        g_array_append_val(file->entries, entry);
    return TRUE;
}

static gboolean read_lines(LgParameterFile *file, size_t size, GError **error) {
    Entry section = {NULL};
    bool has_prose = false;
    const char *bad = NULL;
    g_utf8_validate_len(file->text, size, &bad);
    char *at = file->text, *end = at + size;
    for (unsigned number = 1; at < end; number++) {
        char *line = at, *line_end = at + strcspn(at, "\r\n");
        if (bad < end && bad <= line_end)
            return fail_at(file, number, error, "this is not UTF-8 text; save the parameter file as UTF-8");
        at = line_end + (g_str_has_prefix(line_end, "\r\n") ? 2 : 1);
        *line_end = '\0';
        line = trim(line);
        has_prose |= *line && !strchr("#;[", *line);
        if (!read_line(file, line, number, &section, error))
            return FALSE;
    }
    return file->entries->len > 0 || !has_prose ||
           fail_at(file, 1, error, "no line of this parameter file has the form name=value");
}

LgParameterFile *lg_parameter_file_load(const LgLocation *location, GCancellable *cancel, GError **error) {
    g_autoptr(LgStore) store =
        location->connection ? lg_connection_open(location->connection, error) : lg_store_open_machine();
    g_autoptr(LgObject) object = store ? lg_store_stat(store, location->path, cancel, error) : NULL;
    if (!object) {
        g_prefix_error(error, "cannot read the parameter file: ");
        return NULL;
    }
    if (object->kind != LG_OBJECT_FILE || object->size > LG_PARAMETER_FILE_MAX_BYTES) {
        (void)lg_fail(error, LG_ERROR_USAGE, "the parameter file %s is %s", location->shown,
                      object->kind != LG_OBJECT_FILE ? "not a regular file" : "past the limit of 16 MiB");
        return NULL;
    }

    g_autoptr(LgParameterFile) file = g_new(LgParameterFile, 1);
    *file = (LgParameterFile){g_strdup(location->shown), g_malloc0(object->size + 1),
                              .entries = g_array_new(FALSE, FALSE, sizeof(Entry))};
    if (object->size > 0 && !lg_store_read(store, object, 0, object->size, file->text, cancel, error))
        return NULL;
    return read_lines(file, object->size, error) ? g_steal_pointer(&file) : NULL;
}

static void offer(const Entry *entry, bool blanks, LgParameters *parameters) {
    bool is_empty = !*entry->value || g_ascii_strcasecmp(entry->value, "<null>") == 0;
    if (is_empty == blanks)
        lg_parameters_offer(parameters, entry->name, is_empty ? "" : entry->value, LG_FROM_FILE, NULL);
}

/* `first` and `entry` lie in the first section that names the mapping, and in the one now met. */
static gboolean check_section(const LgParameterFile *file, const Entry *first, const Entry *entry, GError **error) {
    if (!file->uses_sections && strrchr(entry->heading, '[') != entry->heading)
        return fail_at(file, entry->heading_line, error,
                       "Informatica would ignore %s, since the file lacks " USE_SECTIONS
                       "; add that as its first line, or remove the section",
                       entry->heading);
    return g_ascii_strcasecmp(first->heading, entry->heading) == 0 ||
           fail_at(file, entry->heading_line, error, "both %s and, on line %u, %s name this mapping; keep one",
                   entry->heading, first->heading_line, first->heading);
}

static gboolean offer_section(const LgParameterFile *file, const char *mapping, bool blanks, LgParameters *parameters,
                              GError **error) {
    g_autofree char *valid = g_utf8_make_valid(mapping, -1), *wanted = g_utf8_casefold(valid, -1);
    const Entry *first = NULL;
    const char *heading = NULL;
    bool is_ours = false;
    for (guint i = 0; i < file->entries->len; i++) {
        const Entry *entry = &g_array_index(file->entries, Entry, i);
        if (entry->heading != heading) {
            heading = entry->heading;
            g_autofree char *part = heading ? last_part(heading) : NULL;
            is_ours = heading && g_strcmp0(part, wanted) == 0;
            first = !first && is_ours ? entry : first;
            if (is_ours && !check_section(file, first, entry, error))
                return FALSE;
        }
        if (is_ours)
            offer(entry, blanks, parameters);
    }
    return TRUE;
}

gboolean lg_parameter_file_offer(const LgParameterFile *file, const char *mapping, bool blanks,
                                 LgParameters *parameters, GError **error) {
    if (mapping && !offer_section(file, mapping, blanks, parameters, error))
        return FALSE;
    for (guint i = 0; i < file->entries->len; i++) {
        const Entry *entry = &g_array_index(file->entries, Entry, i);
        if (!entry->heading)
            offer(entry, blanks, parameters);
    }
    return TRUE;
}
