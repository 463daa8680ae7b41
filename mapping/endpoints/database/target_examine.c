/* What the columns of an existing table can hold. A driver rounds that off, so the catalogue has the last word. */
#include "mapping/endpoints/database/columns.h"
#include "mapping/endpoints/database/target.h"

enum { NAME, DECLARED, REQUIRED, FILLS_ITSELF, MOST_LENGTH, TICK, ASCII, SCALE, N_FACTS };

/* The first whose pattern is found in the declared type counts. Two groups are a precision and a scale. */
typedef struct {
    const char *pattern;
    LgType type;
    bool makes_doubles;
} Meaning;

#define DIGITS " *\\( *(\\d+) *(?:, *(\\d+) *)?\\)"

static const Meaning affinities[] = {
    {"int", {LG_INT64}},
    {"^decimal text" DIGITS, {LG_DECIMAL}},
    {"char|clob|text", {LG_TEXT}},
    {"blob", {LG_BINARY}},
    {"^$|^any$", {LG_NULL}},
    {"real|floa|doub", {LG_DOUBLE}},
    {"^bool", {LG_BOOLEAN}},
    {"^datetime|^timestamp", {LG_TIMESTAMP, .local = true}},
    {"^date", {LG_DATE}},
    {"^time", {LG_TIME}},
    {"^(?:dec|num)\\w*" DIGITS, {LG_DECIMAL}, true},
    {"", {LG_NULL}, true},
    {NULL},
};

static const Meaning meanings[] = {
    {"^boolean$", {LG_BOOLEAN}},
    {"^money$", {LG_DECIMAL, 19, 2}},
    {"^(?:float|double)\\((\\d+),(\\d+)\\)", {LG_DECIMAL}},
    {"^bit\\(|^year", {LG_INT64}},
    {"^timestamp.* with (?:local )?time zone|^datetimeoffset", {LG_TIMESTAMP}},
    {NULL},
};

static guint64 group_number(const GMatchInfo *match, int group) {
    g_autofree char *digits = g_match_info_fetch(match, group);
    return digits ? g_ascii_strtoull(digits, NULL, 10) : 0;
}

static void apply_meaning(const Meaning *meaning, LgTableColumn *column) {
    for (; meaning->pattern; meaning++) {
        g_autoptr(GRegex) regex = g_regex_new(meaning->pattern, G_REGEX_RAW, 0, NULL);
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(regex, column->declared, 0, &match))
            continue;
        column->type = meaning->type;
        column->makes_doubles = meaning->makes_doubles;
        guint64 precision = group_number(match, 1), scale = group_number(match, 2);
        if (column->type.id == LG_DECIMAL && !column->type.precision) {
            column->type.precision = CLAMP(precision, 1, LG_MAX_PRECISION);
            column->type.scale = MIN(scale, column->type.precision);
        }
        return;
    }
}

/* A number of more digits than lakegate has still rounds to its scale. A negative one is given a type that no such
 * number fits. */
static LgType open_type(const char *scale_text) {
    gint64 scale = g_ascii_strtoll(scale_text, NULL, 10);
    if (!*scale_text)
        return (LgType){LG_NULL};
    return scale < 0 || scale > 1000 ? (LgType){LG_DECIMAL, 1, 1}
                                     : (LgType){LG_DECIMAL, LG_MAX_PRECISION, MIN(scale, 30)};
}

static void add_column(LgTableTarget *target, const LgDbColumn *described, char *const *facts) {
    const LgWriteRules *rules = target->load->rules;
    bool is_open = described->is_open ||
                   (g_str_equal(facts[DECLARED], "numeric") && (!*facts[SCALE] || described->type.id != LG_DECIMAL));
    LgTableColumn *column = lg_table_column_add(target, facts[NAME], g_ascii_strdown(facts[DECLARED], -1),
                                                is_open ? open_type(facts[SCALE]) : described->type);
    column->is_required = facts[REQUIRED][0] == '1';
    column->fills_itself = facts[FILLS_ITSELF][0] == '1';
    column->is_ascii = facts[ASCII][0] == '1';
    gint64 length = g_ascii_strtoll(facts[MOST_LENGTH], NULL, 10), tick = (gint64)g_ascii_strtod(facts[TICK], NULL);
    column->most_length = MAX(length, 0);
    column->tick = MAX(tick, 1);
    column->type.nanos = false;
    if (g_str_has_prefix(column->declared, "enum("))
        column->choices = g_strdup(facts[DECLARED]);
    apply_meaning(rules->has_affinity ? affinities : meanings, column);
    if (rules->use_utc && g_str_has_prefix(column->declared, "timestamp"))
        column->type.local = false;
}

static gboolean check_rollback(const LgTableTarget *target, const char *const *names, GError **error) {
    const char *query = target->load->rules->find_no_rollback;
    g_auto(GStrv) rows = query ? lg_db_fetch_all(target->load->odbc, query, names, error) : g_new0(char *, 1);
    return rows && (!*rows || lg_fail(error, LG_ERROR_USAGE,
                                      "%s is %s, so a load that failed might not be taken back\n"
                                      "  write to a table with ENGINE=InnoDB",
                                      target->base.location.shown, *rows));
}

gboolean lg_table_target_examine(LgTableTarget *target, GError **error) {
    const char *names[] = {target->table->schema, target->table->name, NULL};
    g_autoptr(GArray) described = NULL;
    g_auto(GStrv) rows = NULL;
    if (!check_rollback(target, names, error) ||
        !(described = lg_db_columns_of_table(target->load->odbc, target->table, error)) ||
        !(rows = lg_db_fetch_all(target->load->odbc, target->load->rules->describe, names, error)))
        return FALSE;
    for (guint i = 0; i < described->len; i++) {
        const LgDbColumn *column = &g_array_index(described, LgDbColumn, i);
        char **facts = rows;
        while (*facts && !g_str_equal(facts[NAME], column->name))
            facts += N_FACTS;
        if (!*facts)
            return lg_fail(error, LG_ERROR_FAILED, "cannot write %s: the catalogue does not describe its column \"%s\"",
                           target->base.location.shown, column->name);
        add_column(target, column, facts);
    }
    return TRUE;
}
