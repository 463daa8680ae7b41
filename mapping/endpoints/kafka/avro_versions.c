#include "mapping/endpoints/kafka/avro_versions.h"

#include "mapping/column/widen.h"

static void free_version(gpointer data) {
    LgAvroVersion *version = data;
    g_clear_pointer(&version->program, lg_avro_schema_free);
    g_clear_pointer(&version->fields, lg_schema_free);
    g_free(version->fault);
    g_free(version);
}

/* Takes over `program`, or else `fault`. */
static LgAvroVersion *add(LgAvroVersions *versions, uint32_t id, LgAvroSchema *program, char *fault) {
    LgAvroVersion *version = g_new(LgAvroVersion, 1);
    *version = (LgAvroVersion){id, 0, program, .fault = fault};
    g_hash_table_insert(versions->by_id, GUINT_TO_POINTER(id), version);
    if (program) {
        version->fields = lg_avro_fields_of(program->nodes->type, LG_NAMES_KEEP);
        g_ptr_array_add(versions->usable, version);
    }
    return version;
}

static LgAvroVersion *add_registered(LgAvroVersions *versions, const LgRegistered *registered) {
    LgAvroVersion *version = g_hash_table_lookup(versions->by_id, GUINT_TO_POINTER(registered->id));
    if (!version) {
        g_autoptr(GError) failure = NULL;
        LgAvroSchema *program = lg_avro_compile_registered(registered, &failure);
        version = add(versions, registered->id, program, program ? NULL : g_strdup(failure->message));
    }
    version->number = MAX(version->number, registered->version);
    return version;
}

static int newest_first(gconstpointer left, gconstpointer right) {
    const LgAvroVersion *a = *(LgAvroVersion *const *)left, *b = *(LgAvroVersion *const *)right;
    return a->number != b->number ? (a->number < b->number) - (a->number > b->number)
                                  : (a->id < b->id) - (a->id > b->id);
}

static gboolean has_number(gpointer id, gpointer version, gpointer number) {
    return ((const LgAvroVersion *)version)->number == GPOINTER_TO_UINT(number);
}

static gboolean add_other_versions(LgAvroVersions *versions, GError **error) {
    g_autoptr(GArray) numbers = lg_registry_versions(versions->registry, versions->subject, error);
    for (guint i = 0; numbers && i < numbers->len; i++) {
        uint32_t number = g_array_index(numbers, uint32_t, i);
        if (g_hash_table_find(versions->by_id, has_number, GUINT_TO_POINTER(number)))
            continue;
        g_autoptr(LgRegistered) registered = lg_registry_version(versions->registry, versions->subject, number, error);
        if (!registered)
            return FALSE;
        add_registered(versions, registered);
    }
    return numbers != NULL;
}

static gboolean read_subject(LgAvroVersions *versions, GError **error) {
    g_autoptr(LgRegistered) picked = NULL;
    if (!lg_avro_spec_pick(versions->spec, versions->registry, versions->subject, &picked, error))
        return FALSE;
    LgAvroVersion *first = picked ? add_registered(versions, picked) : NULL;
    if (first && first->fault)
        return lg_fail(error, LG_ERROR_DATA, "the subject %s: %s", versions->subject, first->fault);
    if (first && !add_other_versions(versions, error))
        return FALSE;
    g_ptr_array_sort(versions->usable, newest_first);
    if (g_ptr_array_remove(versions->usable, first))
        g_ptr_array_insert(versions->usable, 0, first);
    return TRUE;
}

LgAvroVersions *lg_avro_versions_open(const LgAvroSpec *spec, const LgConnection *connection, const char *topic,
                                      GCancellable *cancel, GError **error) {
    g_autoptr(LgAvroVersions) versions = g_new(LgAvroVersions, 1);
    *versions = (LgAvroVersions){g_ptr_array_new(), spec, .subject = lg_avro_spec_subject(spec, topic),
                                 .by_id = g_hash_table_new_full(NULL, NULL, NULL, free_version)};
    if (!spec->schema) {
        versions->registry = lg_registry_new(connection, cancel);
        return read_subject(versions, error) ? g_steal_pointer(&versions) : NULL;
    }
    LgAvroSchema *program = lg_avro_spec_compile(spec, error);
    if (!program)
        return NULL;
    add(versions, 0, program, NULL);
    return g_steal_pointer(&versions);
}

const LgAvroVersion *lg_avro_versions_get(LgAvroVersions *versions, uint32_t id, GError **error) {
    const LgAvroVersion *version = g_hash_table_lookup(versions->by_id, GUINT_TO_POINTER(id));
    if (version)
        return version;
    g_autoptr(GError) failure = NULL;
    g_autoptr(LgRegistered) registered = id <= INT32_MAX ? lg_registry_by_id(versions->registry, id, &failure) : NULL;
    if (registered) {
        version = add_registered(versions, registered);
        return read_subject(versions, error) ? version : NULL; /* It may be the subject's newest. */
    }
    if (!failure || lg_error_is(failure, LG_ERROR_NOT_FOUND))
        return add(versions, id, NULL, g_strdup_printf("the message names schema %u, which the registry lacks", id));
    g_propagate_error(error, g_steal_pointer(&failure));
    return NULL;
}

void lg_avro_versions_free(LgAvroVersions *versions) {
    g_ptr_array_unref(versions->usable);
    g_hash_table_unref(versions->by_id);
    g_clear_pointer(&versions->registry, lg_registry_free);
    g_free(versions->subject);
    g_free(versions);
}

static LgType merge_field(LgType known, const LgAvroNode *field) {
    LgType wide;
    if (field->kind == LG_AVRO_NULL)
        return known;
    if (lg_type_widen(known, field->type, &wide))
        return wide;
    return lg_type_is_nested(known) || lg_type_is_nested(field->type) ? known : (LgType){LG_TEXT};
}

LgType lg_avro_version_merge(LgType type, const LgAvroVersion *version) {
    const LgAvroNode *root = version->program->nodes;
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(LgMember));
    g_array_append_vals(members, type.members->items, type.members->count);
    size_t position = 0;
    LG_AVRO_EACH_MEMBER (field, root) {
        gssize place = lg_type_find_member(type, root->type, position++);
        if (place < 0)
            g_array_append_vals(members, &(LgMember){field->name, field->type}, 1);
        else
            g_array_index(members, LgMember, place).type = merge_field(type.members->items[place].type, field);
    }
    return lg_type_struct((const LgMember *)members->data, members->len);
}
