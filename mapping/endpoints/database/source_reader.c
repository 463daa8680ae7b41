#include "mapping/endpoints/database/source_reader.h"

#include "mapping/endpoints/database/source_cells.h"
#include "mapping/formats/text/cells.h"

enum { SAMPLE_BYTES = 65536 };

typedef struct {
    LgReader base;
    const LgDbRelation *relation;
    const LgReadRequest *request;
    LgDbField *fields;
    bool *wanted;
    LgDbSelect *select;
    uint64_t n_rows;
} Reader;

typedef struct {
    LgSlice base;
    LgDbRows rows;
    uint64_t first_row; /* Of the pass, from 0. */
    size_t next_row, next_byte;
} Slice;

/* The next rows' cells, one column after another. */
static LgView *take_cells(Slice *slice, size_t n_cells, size_t n_rows, LgContext *context) {
    LgView *cells = lg_arena_new(&context->arena, LgView, n_cells * n_rows);
    const uint32_t *length = (uint32_t *)slice->rows.lengths.data + slice->next_row * n_cells;
    const char *at = slice->rows.bytes.data + slice->next_byte;
    for (size_t row = 0; row < n_rows; row++)
        for (size_t i = 0; i < n_cells; i++, length++) {
            bool is_null = *length == LG_DB_NULL;
            cells[i * n_rows + row] = (LgView){at, is_null ? 0 : *length, is_null};
            at += is_null ? 0 : *length;
        }
    slice->next_row += n_rows;
    slice->next_byte = at - slice->rows.bytes.data;
    return cells;
}

static void free_slice(LgSlice *slice) {
    lg_db_rows_clear(&((Slice *)slice)->rows);
    g_free(slice);
}

static gboolean read_slice(Reader *reader, size_t n_bytes, LgSlice **out, GError **error) {
    Slice *slice = g_new(Slice, 1);
    *slice = (Slice){.rows = {{reader->request->pool}, {reader->request->pool}}, .first_row = reader->n_rows};
    lg_buffer_reserve(&slice->rows.bytes, n_bytes);
    gboolean is_read = lg_db_select_read(reader->select, n_bytes, &slice->rows, error);
    reader->n_rows += slice->rows.n_rows;
    slice->base.n_bytes = slice->rows.bytes.length;
    *out = is_read && slice->rows.n_rows ? &slice->base : NULL;
    if (!*out)
        free_slice(&slice->base);
    return is_read;
}

static void begin_pass(Reader *reader, const GArray *tests) {
    g_clear_pointer(&reader->select, lg_db_select_free);
    reader->select = lg_db_select_new(reader->relation, reader->wanted, tests);
    reader->n_rows = 0;
}

static void see_slice(Reader *reader, Slice *slice) {
    g_auto(LgContext) context;
    lg_context_init(&context, reader->request->pool);
    const GArray *order = reader->select->cells;
    size_t n_rows = slice->rows.n_rows;
    const LgView *cells = take_cells(slice, order->len, n_rows, &context);
    for (guint i = 0; i < order->len; i++) {
        LgDbField *field = &reader->fields[g_array_index(order, guint, i)];
        for (size_t row = 0; field->is_guess && row < n_rows; row++)
            if (!cells[i * n_rows + row].null)
                lg_db_field_see(field, &context, cells[i * n_rows + row]);
    }
}

/* Chooses the open types, from a sample or from all rows. */
static gboolean guess_types(Reader *reader, bool is_final, GError **error) {
    LgSchema *schema = reader->base.schema;
    for (size_t i = 0; i < schema->count; i++)
        reader->wanted[i] = reader->fields[i].is_guess;
    begin_pass(reader, NULL);
    LgSlice *slice;
    do {
        if (!read_slice(reader, SAMPLE_BYTES, &slice, error))
            return FALSE;
        if (slice) {
            see_slice(reader, (Slice *)slice);
            free_slice(slice);
        }
    } while (slice && is_final);
    g_clear_pointer(&reader->select, lg_db_select_free);
    for (size_t i = 0; i < schema->count; i++) {
        LgDbField *field = &reader->fields[i];
        if (field->is_guess)
            schema->fields[i].type = field->type = lg_db_field_guess(field);
        field->is_guess &= !is_final;
    }
    return TRUE;
}

static gboolean settle_types(LgReader *self, GError **error) {
    return guess_types((Reader *)self, true, error);
}

static gboolean start(LgReader *self, const LgNeed *needs, GError **error) {
    Reader *reader = (Reader *)self;
    for (size_t i = 0; i < self->schema->count; i++)
        reader->wanted[i] = needs[i] != LG_NEED_NOTHING;
    begin_pass(reader, self->tests);
    return TRUE;
}

static gboolean next_slice(LgReader *self, LgSlice **slice, GError **error) {
    Reader *reader = (Reader *)self;
    return read_slice(reader, reader->request->slice_bytes, slice, error);
}

static gboolean next_batch(const LgReader *self, LgSlice *base, LgContext *context, LgBatch *batch) {
    const Reader *reader = (const Reader *)self;
    Slice *slice = (Slice *)base;
    size_t n_rows = MIN(LG_BATCH_ROWS, slice->rows.n_rows - slice->next_row), n_fields = self->schema->count;
    if (!n_rows)
        return FALSE;
    LgOrigin *origins = lg_arena_new(&context->arena, LgOrigin, n_rows);
    for (size_t row = 0; row < n_rows; row++)
        origins[row] = lg_origin(0, slice->first_row + slice->next_row + row + 1);
    *batch = (LgBatch){n_rows, n_fields, lg_arena_new(&context->arena, LgColumn, n_fields), origins};
    for (size_t i = 0; i < n_fields; i++)
        batch->columns[i] = (LgColumn){reader->fields[i].type, LG_ABSENT};
    const GArray *order = reader->select->cells;
    const LgView *cells = take_cells(slice, order->len, n_rows, context);
    for (guint i = 0; i < order->len; i++) {
        guint place = g_array_index(order, guint, i);
        if (reader->wanted[place])
            batch->columns[place] = lg_db_field_read(&reader->fields[place], context, cells + i * n_rows, n_rows);
    }
    return TRUE;
}

static void free_reader(LgReader *self) {
    Reader *reader = (Reader *)self;
    g_clear_pointer(&reader->select, lg_db_select_free);
    lg_schema_free(self->schema);
    g_ptr_array_unref(self->notes);
    g_free(reader->fields);
    g_free(reader->wanted);
    g_free(reader);
}

static gboolean declare_types(Reader *reader, const LgYaml *columns, GError **error) {
    for (size_t i = 0; columns && i < columns->count; i++) {
        gssize place = lg_schema_resolve(reader->base.schema, columns->keys[i]->text, error);
        if (place < 0) {
            lg_yaml_prefix_error(columns->keys[i], error);
            return FALSE;
        }
        LgFieldReading declared = {.name = reader->fields[place].name};
        if (!lg_cells_declare(&declared, columns->keys[i], columns->items[i], error))
            return FALSE;
        reader->fields[place].type = declared.type;
        reader->fields[place].is_guess = false;
    }
    return TRUE;
}

LgReader *lg_db_reader_open(const LgDbRelation *relation, const LgReadRequest *request, GError **error) {
    static const LgReaderOps ops = {settle_types, start, next_slice, next_batch, free_slice, free_reader};
    size_t count = relation->columns->len;
    const LgDbColumn *columns = (LgDbColumn *)relation->columns->data;
    g_autofree const char **names = g_new(const char *, count);
    for (size_t i = 0; i < count; i++)
        names[i] = columns[i].name;
    LgSchema *schema = lg_names_to_schema(names, count, request->names);
    Reader *reader = g_new(Reader, 1);
    *reader = (Reader){
        {&ops, schema, .notes = g_ptr_array_new()}, relation, request, g_new(LgDbField, count), g_new(bool, count)};
    for (size_t i = 0; i < count; i++)
        reader->fields[i] = (LgDbField){schema->fields[i].name,
                                        columns[i].type,
                                        &columns[i],
                                        request->zone,
                                        relation->odbc->dialect->reading->is_loose,
                                        columns[i].is_open};
    gboolean is_sound = declare_types(reader, request->columns, error);
    for (size_t i = 0; i < count; i++) {
        schema->fields[i].type = reader->fields[i].type;
        reader->base.guessed |= reader->fields[i].is_guess;
    }
    if (is_sound && (!reader->base.guessed || guess_types(reader, false, error)))
        return &reader->base;
    free_reader(&reader->base);
    return NULL;
}

const char *lg_db_reader_statement(const LgReader *reader) {
    const LgDbSelect *select = reader->ops->start == start ? ((const Reader *)reader)->select : NULL;
    return select ? select->shown : NULL;
}
