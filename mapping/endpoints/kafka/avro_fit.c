#include "mapping/endpoints/kafka/avro_fit.h"

#include "mapping/column/widen.h"
#include "mapping/expr/expression.h"
#include "mapping/formats/avro/decode.h"
#include "mapping/formats/avro/encode.h"
#include "mapping/formats/avro/preset.h"
#include "mapping/formats/avro/scalar.h"

/* What fills one node. */
typedef struct {
    gssize source;   /* A member of what fills the node's parent, or -1. */
    GBytes *absent;  /* The datum for a member of a record that has no source. */
    bool is_by_type; /* A union that is filled by a plain value, which goes to the one member that has a source. */
} Slot;

struct LgAvroFit {
    const LgSchema *from;
    const LgAvroNode *nodes;
    LgPool *pool;
    Slot *slots;          /* By node. */
    LgExpression **casts; /* By field, or NULL. */
};

static Slot *slot_of(const LgAvroFit *fit, const LgAvroNode *node) {
    return &fit->slots[node - fit->nodes];
}

static gssize find_name(const LgMembers *members, const char *name, size_t likely) {
    gssize alike = -1;
    for (size_t i = 0; i < members->count; i++) {
        size_t place = (likely + i) % members->count;
        if (g_str_equal(members->items[place].name, name))
            return (gssize)place;
        if (!g_ascii_strcasecmp(members->items[place].name, name))
            alike = (gssize)place;
    }
    return alike;
}

static gssize find_field(const LgMembers *members, const LgField *field, size_t likely) {
    gssize place = find_name(members, field->original, likely);
    return place >= 0 ? place : find_name(members, field->name, likely);
}

gssize lg_avro_fit_find(const LgAvroSchema *to, const LgField *field) {
    return find_field(to->nodes->type.members, field, 0);
}

static const LgAvroNode *find_namesake(const LgAvroNode *parent, const LgAvroNode *node) {
    if (parent)
        LG_AVRO_EACH_MEMBER (member, parent)
            if (g_str_equal(member->name, node->name))
                return member;
    return NULL;
}

/* A schema whose only field is a copy of `node`. Free its `nodes`. */
static LgAvroSchema alone(const LgAvroNode *node) {
    LgAvroNode *nodes = g_new(LgAvroNode, node->n_nodes + 1);
    nodes[0] =
        (LgAvroNode){LG_AVRO_RECORD, node->n_nodes + 1, .type = lg_type_struct(&(LgMember){node->name, node->type}, 1)};
    memcpy(nodes + 1, node, node->n_nodes * sizeof *node);
    return (LgAvroSchema){nodes};
}

/* Appends the default of `preset`, a field of another schema, as a datum of `node`. */
static bool put_foreign_preset(const LgAvroNode *node, const LgAvroNode *preset, LgBuffer *out) {
    g_auto(LgBuffer) datum = {out->pool};
    g_auto(LgContext) context;
    lg_context_init(&context, out->pool);
    if (!lg_avro_put_preset(preset, &datum) || !datum.length)
        return false;
    LgAvroSchema own = alone(preset), to = alone(node);
    g_autoptr(LgSchema) from = lg_schema_new();
    lg_schema_add(from, node->name, node->name, preset->type);
    LgAvroDecoder *decoder = lg_avro_decoder_new(&own, &(LgNeed){LG_NEED_VALUES}, &context);
    LgAvroFit *fit = lg_avro_fit_new(from, &to, NULL, NULL, out->pool, NULL);
    bool is_put = fit && lg_avro_decode(decoder, &(LgAvroDatums){lg_cursor(datum.data, datum.length), 1}, NULL);
    if (is_put) {
        LgBatch batch = lg_avro_decoder_finish(decoder);
        lg_avro_fit_put(fit, &context, lg_avro_fit_convert(fit, &context, &batch), 0, out);
    }
    g_clear_pointer(&fit, lg_avro_fit_free);
    g_free(own.nodes);
    g_free(to.nodes);
    return is_put && !context.row_errors->len;
}

static gboolean plan_absent(LgAvroFit *fit, const LgAvroNode *node, const LgAvroNode *preset, GError **error) {
    g_auto(LgBuffer) datum = {fit->pool};
    if (!(preset == node ? lg_avro_put_preset(node, &datum) : preset && put_foreign_preset(node, preset, &datum))) {
        datum.length = 0;
        if (!lg_avro_put_null(node, &datum))
            return lg_fail(error, LG_ERROR_TYPE, "the schema needs \"%s\", which has no default; add or rename a field",
                           node->name);
    }
    slot_of(fit, node)->absent = g_bytes_new(datum.data, datum.length);
    return TRUE;
}

static gboolean plan(LgAvroFit *fit, const LgAvroNode *node, const LgAvroNode *preset, LgType *type, GError **error);

/* Gives each of `given`, whose places among the node's members are `places`, the type that it must be converted to. */
static gboolean plan_members(LgAvroFit *fit, const LgAvroNode *node, const LgAvroNode *preset, LgMember *given,
                             const gssize *places, size_t count, GError **error) {
    g_autofree size_t *sources = g_new0(size_t, node->n_nodes); /* From 1. */
    for (size_t i = 0; i < count; i++) {
        if (places[i] < 0 || sources[places[i]])
            return lg_fail(error, LG_ERROR_TYPE, "the schema has no place for \"%s\"; rename it, or leave it out",
                           given[i].name);
        sources[places[i]] = i + 1;
    }
    const size_t *next = sources;
    LG_AVRO_EACH_MEMBER (member, node) {
        gssize source = slot_of(fit, member)->source = (gssize)*next++ - 1;
        const LgAvroNode *namesake = preset == node ? member : find_namesake(preset, member);
        if (source < 0 && node->kind != LG_AVRO_UNION && !plan_absent(fit, member, namesake, error))
            return FALSE;
        if (source >= 0 && !plan(fit, member, namesake, &given[source].type, error)) {
            g_prefix_error(error, "\"%s\": ", given[source].name);
            return FALSE;
        }
    }
    return TRUE;
}

static int likeness(LgType value, LgType member) {
    LgType wide;
    if (lg_type_equal(value, member))
        return 4;
    if (lg_type_widen(value, member, &wide))
        return lg_type_equal(wide, member) ? 3 : 2;
    return value.id == member.id;
}

static gboolean plan_by_type(LgAvroFit *fit, const LgAvroNode *node, LgType *type, GError **error) {
    const LgAvroNode *best = node + 1;
    LG_AVRO_EACH_MEMBER (member, node) {
        slot_of(fit, member)->source = -1;
        if (likeness(*type, member->type) > likeness(*type, best->type))
            best = member;
    }
    slot_of(fit, node)->is_by_type = true;
    slot_of(fit, best)->source = 0;
    return plan(fit, best, best, type, error);
}

/* Turns `type`, which the values have, into the one that they must be converted to. */
static gboolean plan(LgAvroFit *fit, const LgAvroNode *node, const LgAvroNode *preset, LgType *type, GError **error) {
    if (type->id == LG_NULL || type->emptiness == LG_ONLY_NULLS || node->kind == LG_AVRO_NULL)
        return TRUE;
    const LgMembers *members = type->members;
    if (node->kind == LG_AVRO_UNION &&
        (type->id != LG_STRUCT || !members->count || find_name(node->type.members, members->items->name, 0) < 0))
        return plan_by_type(fit, node, type, error);
    if (!members || type->id != node->type.id || node->kind == LG_AVRO_DURATION) {
        *type = node->type;
        return TRUE;
    }
    g_autofree LgMember *given = g_memdup2(members->items, members->count * sizeof *given);
    g_autofree gssize *places = g_new(gssize, members->count);
    for (size_t i = 0; i < members->count; i++)
        places[i] = type->id == LG_STRUCT ? find_name(node->type.members, given[i].name, i) : (gssize)i;
    if (!plan_members(fit, node, preset, given, places, members->count, error))
        return FALSE;
    *type = lg_type_nested(type->id, given, members->count);
    return TRUE;
}

LgAvroFit *lg_avro_fit_new(const LgSchema *from, const LgAvroSchema *to, const LgAvroSchema *presets, LgZone *zone,
                           LgPool *pool, GError **error) {
    LgAvroFit *fit = g_new(LgAvroFit, 1);
    *fit = (LgAvroFit){from, to->nodes, pool, g_new0(Slot, to->nodes->n_nodes), g_new0(LgExpression *, from->count)};
    g_autofree LgMember *given = g_new(LgMember, from->count);
    g_autofree gssize *places = g_new(gssize, from->count);
    for (size_t i = 0; i < from->count; i++) {
        given[i] = (LgMember){from->fields[i].name, from->fields[i].type};
        places[i] = find_field(to->nodes->type.members, &from->fields[i], i);
    }
    gboolean fits = plan_members(fit, to->nodes, presets ? presets->nodes : NULL, given, places, from->count, error);
    for (size_t i = 0; fits && i < from->count; i++)
        if (!lg_type_equal(from->fields[i].type, given[i].type))
            fits = (fit->casts[i] = lg_expression_new_conversion(from, i, given[i].type, zone, error)) != NULL;
    if (!fits)
        g_clear_pointer(&fit, lg_avro_fit_free);
    return fit;
}

const LgColumn *lg_avro_fit_convert(const LgAvroFit *fit, LgContext *context, LgBatch *batch) {
    LgColumn *columns = lg_arena_new(&context->arena, LgColumn, fit->from->count);
    for (size_t i = 0; i < fit->from->count; i++) {
        columns[i] = fit->casts[i] ? lg_expression_evaluate(fit->casts[i], context, batch) : batch->columns[i];
        lg_column_flatten(context, &columns[i], batch->n_rows);
    }
    return columns;
}

/* Each of these gives why the schema cannot hold the value, having put the names that lead to it in `path`; or NULL. */
static const char *put(const LgAvroFit *fit, const LgAvroNode *node, const LgColumn *column, size_t entry,
                       LgBuffer *out, GSList **path);

static const char *put_members(const LgAvroFit *fit, const LgAvroNode *node, const LgColumn *columns, size_t entry,
                               LgBuffer *out, GSList **path) {
    LG_AVRO_EACH_MEMBER (member, node) {
        const Slot *slot = slot_of(fit, member);
        const char *fault = NULL;
        if (slot->absent)
            lg_buffer_append(out, g_bytes_get_data(slot->absent, NULL), g_bytes_get_size(slot->absent));
        else
            fault = put(fit, member, &columns[slot->source], entry, out, path);
        if (fault) {
            *path = g_slist_prepend(*path, (char *)member->name);
            return fault;
        }
    }
    return NULL;
}

static const char *put_union(const LgAvroFit *fit, const LgAvroNode *node, const LgColumn *column, size_t entry,
                             LgBuffer *out, GSList **path) {
    bool is_by_type = slot_of(fit, node)->is_by_type;
    const LgColumn *values = is_by_type ? column : column->children;
    size_t at = is_by_type ? entry : ((const LgSpan *)column->values)[entry].start, position = 0, n_set = 0;
    const char *fault = NULL;
    LG_AVRO_EACH_MEMBER (member, node) {
        gssize source = slot_of(fit, member)->source;
        if (source >= 0 && values[source].type.id != LG_NULL && lg_column_is_valid(&values[source], at) && !n_set++) {
            lg_avro_put_branch(node, position, out);
            fault = put(fit, member, &values[source], at, out, path);
        }
        position++;
    }
    return n_set == 1 ? fault : "a union takes one member, no more and no fewer";
}

static const char *put(const LgAvroFit *fit, const LgAvroNode *node, const LgColumn *column, size_t entry,
                       LgBuffer *out, GSList **path) {
    if (column->type.id == LG_NULL || !lg_column_is_valid(column, entry))
        return lg_avro_put_null(node, out) ? NULL : "it is NULL";
    if (node->kind == LG_AVRO_UNION)
        return put_union(fit, node, column, entry, out, path);
    lg_avro_put_branch(node, 0, out);
    if (node->kind != LG_AVRO_RECORD && node->kind != LG_AVRO_REPEATED)
        return lg_avro_put_scalar(node, column, entry, out);

    LgSpan span = ((const LgSpan *)column->values)[entry];
    if (node->kind == LG_AVRO_RECORD)
        return put_members(fit, node, column->children, span.start, out, path);
    if (span.count)
        lg_avro_put_long(span.count, out);
    const char *fault = NULL;
    for (size_t i = 0; i < span.count && !fault; i++)
        fault = put_members(fit, node, column->children, span.start + i, out, path);
    lg_avro_put_long(0, out);
    return fault;
}

void lg_avro_fit_put(const LgAvroFit *fit, LgContext *context, const LgColumn *columns, size_t row, LgBuffer *out) {
    if (context->stop || lg_bits_get(context->failed, row))
        return;
    g_autoptr(GSList) path = NULL;
    const char *fault = put_members(fit, fit->nodes, columns, row, out, &path);
    if (!fault)
        return;
    g_autoptr(GString) name = g_string_new(NULL);
    for (const GSList *step = path; step; step = step->next)
        g_string_append_printf(name, "%s%s", step == path ? "" : ".", (const char *)step->data);
    lg_row_error(context, row, "field \"%s\": the Avro schema cannot hold the value: %s", name->str, fault);
}

void lg_avro_fit_free(LgAvroFit *fit) {
    for (size_t i = 0; i < fit->nodes->n_nodes; i++)
        g_bytes_unref(fit->slots[i].absent);
    for (size_t i = 0; i < fit->from->count; i++)
        g_clear_pointer(&fit->casts[i], lg_expression_free);
    g_free(fit->slots);
    g_free(fit->casts);
    g_free(fit);
}
