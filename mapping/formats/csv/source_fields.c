#include "mapping/formats/csv/source.h"

/* With no header, `columns` names the fields in order. */
static gboolean name_by_position(const LgCsvSource *source, LgCsvLayout *layout, GError **error) {
    const LgYaml *columns = source->request.columns;
    if (!columns || !source->settings.knows_header || source->settings.header ||
        (source->settings.widths && source->settings.widths->names))
        return TRUE;
    if (columns->count > layout->n_fields && source->request.is_partial)
        return lg_fail(error, LG_ERROR_DATA, "%s: has %zu fields, but columns names %zu", layout->path,
                       layout->n_fields, columns->count);
    if (columns->count > layout->n_fields)
        return lg_yaml_fail(columns, error, "columns names %zu fields, but %s has %zu", columns->count, layout->path,
                            layout->n_fields);
    for (size_t i = 0; i < columns->count; i++) {
        g_free(layout->names[i]);
        layout->names[i] = g_strdup(columns->keys[i]->text);
    }
    return TRUE;
}

gboolean lg_csv_source_match_fields(LgCsvSource *source, size_t input, GError **error) {
    LgCsvLayout *layout = &source->layouts[input];
    LgSchema *schema = source->base.schema;
    if (!layout->names)
        return TRUE;
    if (!name_by_position(source, layout, error))
        return FALSE;

    g_autoptr(LgSchema) own =
        lg_names_to_schema((const char *const *)layout->names, layout->n_fields, source->request.names);
    g_autofree bool *taken = g_new0(bool, schema->count + own->count);
    size_t *places = source->places[input] = g_new(size_t, own->count);
    for (size_t i = 0; i < own->count; i++) {
        const LgField *field = &own->fields[i];
        gssize place = lg_schema_match(schema, field);
        places[i] = place < 0 ? schema->count : (size_t)place;
        if (place < 0)
            lg_schema_add(schema, field->name, field->original, field->type);
        if (taken[places[i]])
            return lg_fail(
                error, LG_ERROR_DATA,
                "%s: two of its fields match \"%s\" of an earlier file; rename one, or set field_names: keep",
                layout->path, schema->fields[places[i]].original);
        taken[places[i]] = true;
    }
    g_clear_pointer(&layout->names, g_strfreev);
    return schema->count <= LG_CSV_MAX_FIELDS ||
           lg_fail(error, LG_ERROR_DATA, "%s: the files have more than the limit of %d fields between them",
                   layout->path, LG_CSV_MAX_FIELDS);
}

static gboolean declare(LgCsvSource *source, const LgYaml *name, const LgYaml *type, GError **error) {
    gssize place = lg_schema_resolve(source->base.schema, name->text, source->request.is_partial ? NULL : error);
    if (place < 0 && source->request.is_partial)
        return TRUE;
    if (place < 0) {
        lg_yaml_prefix_error(name, error);
        return FALSE;
    }
    return lg_cells_declare(&source->fields[place].reading, name, type, error);
}

/* Files that hold nothing at all have the fields that are declared. */
static void name_by_declaration(LgCsvSource *source, const LgYaml *columns) {
    g_autofree const char **names = g_new(const char *, columns->count);
    for (size_t i = 0; i < columns->count; i++)
        names[i] = columns->keys[i]->text;
    lg_schema_free(source->base.schema);
    source->base.schema = lg_names_to_schema(names, columns->count, source->request.names);
}

gboolean lg_csv_source_declare_fields(LgCsvSource *source, GError **error) {
    const LgYaml *columns = source->request.columns;
    const LgWidths *widths = source->settings.widths;
    const LgYaml *named = widths && widths->names ? widths->node : columns;
    if (named && !source->base.schema->count)
        name_by_declaration(source, named);

    const LgSchema *schema = source->base.schema;
    source->fields = g_new0(LgTextField, schema->count);
    for (size_t i = 0; i < schema->count; i++)
        source->fields[i].reading =
            (LgFieldReading){{lg_cells_read}, &source->settings.spellings, schema->fields[i].name};
    for (size_t i = 0; columns && i < columns->count; i++)
        if (!declare(source, columns->keys[i], columns->items[i], error))
            return FALSE;
    for (size_t i = 0; i < schema->count; i++)
        source->fields[i].evidence = lg_evidence_new(&source->fields[i].reading, source->settings.infer_types);
    return TRUE;
}
