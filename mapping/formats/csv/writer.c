/* Writes a CSV or fixed-width file. Cells are prepared a column at a time, for a strip of rows that fits the cache, and
 * then joined into lines. */
#include "mapping/formats/writer.h"

#include "common/buffer.h"
#include "mapping/formats/csv/scan.h"
#include "mapping/formats/csv/write_cells.h"
#include "mapping/formats/csv/write_dictionary.h"
#include "mapping/formats/fixed/pad.h"

enum { STRIP_CELLS = 2048, LEAST_STRIP_ROWS = 16, PIECE_BYTES = 1 << 20 };

typedef struct {
    LgWriter base;
    LgCsvLayout *layout;
    LgPool *pool;
    GBytes *preamble; /* What must come before the first row, until it has. */
} Writer;

struct LgEncoder {
    const LgCsvLayout *layout;
    LgArena arena;
    LgCsvDictionary *dictionaries; /* By field. */
    LgBuffer lines;
    GPtrArray *pieces; /* GBytes: the slice's earlier lines. Pieces of one size are never copied to grow. */
};

struct LgPart {
    GPtrArray *pieces;
};

static GPtrArray *new_pieces(void) {
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
}

static LgEncoder *new_encoder(const LgWriter *self) {
    const Writer *writer = (const Writer *)self;
    LgEncoder *encoder = g_new(LgEncoder, 1);
    *encoder = (LgEncoder){.layout = writer->layout, .lines = {.pool = writer->pool}, .pieces = new_pieces()};
    encoder->dictionaries = g_new0(LgCsvDictionary, writer->layout->schema->count);
    lg_arena_init(&encoder->arena, writer->pool);
    return encoder;
}

static void free_encoder(LgEncoder *encoder) {
    for (size_t i = 0; i < encoder->layout->schema->count; i++)
        lg_csv_dictionary_clear(&encoder->dictionaries[i]);
    g_free(encoder->dictionaries);
    lg_arena_clear(&encoder->arena);
    lg_buffer_clear(&encoder->lines);
    g_ptr_array_unref(encoder->pieces);
    g_free(encoder);
}

/* `cells` holds one column after another. */
static size_t measure_lines(const LgCsvLayout *layout, const LgView *cells, size_t n_rows) {
    size_t n_columns = layout->schema->count;
    size_t size = n_rows * ((n_columns - 1) * layout->delimiter.length + layout->line_end.length);
    for (size_t i = 0; i < n_rows * n_columns; i++)
        size += cells[i].length;
    return size;
}

static void join_lines(const LgCsvLayout *layout, const LgView *cells, size_t n_rows, char *at) {
    const LgCsvMark delimiter = layout->delimiter, line_end = layout->line_end;
    const size_t n_cells = n_rows * layout->schema->count;
    for (size_t row = 0; row < n_rows; row++) {
        for (size_t cell = row; cell < n_cells; cell += n_rows) {
            at = lg_copy_padded(at, cells[cell].data, cells[cell].length);
            memcpy(at, delimiter.text, LG_CSV_MAX_DELIMITER);
            at += delimiter.length;
        }
        at -= delimiter.length;
        memcpy(at, line_end.text, LG_CSV_MAX_DELIMITER);
        at += line_end.length;
    }
}

static void end_piece(LgEncoder *encoder) {
    if (encoder->lines.length)
        g_ptr_array_add(encoder->pieces, lg_buffer_steal(&encoder->lines));
}

/* With one column a NULL is a blank line, which many readers skip. All take "" for NULL, except in a text column. */
static void fill_blank_lines(LgEncoder *encoder, LgType type, LgView *cells, size_t n_rows) {
    char quote = encoder->layout->quote;
    if (!quote || lg_type_storage(type) == LG_STORAGE_VIEW || type.id == LG_NULL)
        return;
    LgView empty = {memset(lg_arena_take(&encoder->arena, 2), quote, 2), 2};
    for (size_t row = 0; row < n_rows; row++)
        if (!cells[row].length)
            cells[row] = empty;
}

/* The cell of a blank row that quotes change least: one of spaces, else a NULL that is not text, else the first. */
static LgView *cell_to_quote(const LgCsvLayout *layout, LgView *row, size_t n_rows) {
    LgView *best = row;
    for (size_t i = layout->schema->count; i-- > 0;) {
        LgType type = layout->schema->fields[layout->fields[i]].type;
        if (row[i * n_rows].length)
            return &row[i * n_rows];
        if (lg_type_storage(type) != LG_STORAGE_VIEW && type.id != LG_NULL)
            best = &row[i * n_rows];
    }
    return best;
}

/* A row of nothing but delimiters and spaces would be skipped on reading, as a spreadsheet's empty rows are. */
static gboolean mark_blank_rows(LgEncoder *encoder, LgView *cells, size_t n_rows, GError **error) {
    const LgCsvLayout *layout = encoder->layout;
    const size_t n_cells = n_rows * layout->schema->count;
    for (size_t row = 0; row < n_rows; row++) {
        size_t at = row;
        while (at < n_cells && !lg_csv_trim(cells[at]).length)
            at += n_rows;
        if (at < n_cells)
            continue;
        if (!layout->quote)
            return lg_fail(error, LG_ERROR_DATA,
                           "a row with no values would be skipped when the file is read\n"
                           "  leave quote out of the target, or set null_value");
        LgView *cell = cell_to_quote(layout, cells + row, n_rows);
        char *quoted = memset(lg_arena_take(&encoder->arena, cell->length + 2), layout->quote, cell->length + 2);
        memcpy(quoted + 1, cell->data, cell->length);
        *cell = (LgView){quoted, cell->length + 2};
    }
    return TRUE;
}

static gboolean column_cells(LgEncoder *encoder, const LgColumn *columns, size_t field, size_t first, size_t n_rows,
                             LgView *cells, GError **error) {
    if (columns[field].form != LG_DICTIONARY || columns[field].raw)
        return lg_csv_column_cells(encoder->layout, &columns[field], first, n_rows, &encoder->arena, cells, error);
    lg_csv_dictionary_cells(&encoder->dictionaries[field], encoder->layout, &columns[field], first, n_rows, cells);
    return TRUE;
}

static gboolean encode_strip(LgEncoder *encoder, const LgColumn *columns, size_t first, size_t n_rows, GError **error) {
    const LgCsvLayout *layout = encoder->layout;
    size_t n_columns = layout->schema->count;
    lg_arena_reset(&encoder->arena);
    LgView *cells = lg_arena_new(&encoder->arena, LgView, n_columns * n_rows);
    for (size_t i = 0; i < n_columns; i++) {
        size_t field = layout->fields[i];
        if (!column_cells(encoder, columns, field, first, n_rows, cells + i * n_rows, error) ||
            (layout->widths && !lg_fixed_pad(layout, i, cells + i * n_rows, n_rows, &encoder->arena, error))) {
            g_prefix_error(error, "field \"%s\": ", layout->schema->fields[field].name);
            return FALSE;
        }
    }
    if (n_columns == 1)
        fill_blank_lines(encoder, columns->type, cells, n_rows);
    else if (!layout->widths && !mark_blank_rows(encoder, cells, n_rows, error))
        return FALSE;

    size_t size = measure_lines(layout, cells, n_rows);
    if (size > encoder->lines.capacity - encoder->lines.length) {
        end_piece(encoder);
        lg_buffer_reserve(&encoder->lines, MAX(size, PIECE_BYTES));
    }
    join_lines(layout, cells, n_rows, lg_buffer_extend(&encoder->lines, size));
    return TRUE;
}

static void encode(LgEncoder *encoder, LgContext *context, LgBatch *batch) {
    size_t n_columns = encoder->layout->schema->count;
    size_t strip = MAX(STRIP_CELLS / n_columns, LEAST_STRIP_ROWS);
    for (size_t i = 0; i < n_columns; i++)
        if (!batch->columns[i].raw && !lg_csv_dictionary_prepare(&encoder->dictionaries[i], encoder->layout,
                                                                 &batch->columns[i], batch->n_rows, &encoder->arena))
            lg_batch_values(context, batch, i);

    g_autoptr(GError) error = NULL;
    for (size_t first = 0; first < batch->n_rows && !context->stop; first += strip)
        if (!encode_strip(encoder, batch->columns, first, MIN(strip, batch->n_rows - first), &error))
            lg_context_stop(context, LG_ERROR_DATA, "%s", error->message);
}

static LgPart *finish_part(LgEncoder *encoder) {
    LgBuffer *lines = &encoder->lines;
    if (lines->length < lines->capacity / 2) { /* A few lines must not hold a whole piece while they wait to go up. */
        LgBuffer fitted = {.pool = lines->pool};
        lg_buffer_append(&fitted, lines->data, lines->length);
        g_ptr_array_add(encoder->pieces, lg_buffer_steal(&fitted));
        lines->length = 0;
    }
    end_piece(encoder);
    LgPart *part = g_new(LgPart, 1);
    part->pieces = encoder->pieces;
    encoder->pieces = new_pieces();
    return part;
}

static GPtrArray *take_text(LgPart *part) {
    GPtrArray *pieces = part->pieces;
    part->pieces = new_pieces();
    return pieces;
}

static void free_part(LgPart *part) {
    g_ptr_array_unref(part->pieces);
    g_free(part);
}

static gboolean write_preamble(Writer *writer, LgSink *sink, GError **error) {
    g_autoptr(GBytes) preamble = g_steal_pointer(&writer->preamble);
    return !preamble || sink->write(sink, preamble, error);
}

static gboolean write_part(LgWriter *self, LgPart *part, LgSink *sink, GError **error) {
    if (!write_preamble((Writer *)self, sink, error))
        return FALSE;
    for (size_t i = 0; i < part->pieces->len; i++)
        if (!sink->write(sink, part->pieces->pdata[i], error))
            return FALSE;
    return TRUE;
}

static gboolean finish(LgWriter *self, LgSink *sink, GError **error) {
    Writer *writer = (Writer *)self;
    return !writer->layout->needs_header || write_preamble(writer, sink, error);
}

static void free_writer(LgWriter *self) {
    Writer *writer = (Writer *)self;
    g_clear_pointer(&writer->preamble, g_bytes_unref);
    lg_csv_layout_free(writer->layout);
    g_free(writer);
}

static GBytes *make_header(const LgCsvLayout *layout, LgArena *arena, GError **error) {
    const LgSchema *schema = layout->schema;
    LgView *names = lg_arena_new(arena, LgView, schema->count), *cells = lg_arena_new(arena, LgView, schema->count);
    for (size_t i = 0; i < schema->count; i++) {
        const char *name = layout->names ? layout->names->pdata[i] : schema->fields[layout->fields[i]].name;
        size_t length = strlen(name);
        names[i] = (LgView){memcpy(lg_arena_take(arena, length), name, length), length};
    }
    LgColumn column = {.type = {LG_TEXT}, .form = LG_FLAT, .values = names};
    gboolean fits = lg_csv_column_cells(layout, &column, 0, schema->count, arena, cells, error);
    for (size_t i = 0; fits && layout->widths && i < schema->count; i++)
        fits = lg_fixed_pad(layout, i, &cells[i], 1, arena, error);
    if (!fits) {
        g_prefix_error(error, layout->widths ? "unless header is false, a name must fit: " : "the field name ");
        (*error)->code = LG_ERROR_USAGE; /* The spec's to mend, unlike a value. */
        return NULL;
    }
    LgBuffer line = {.pool = arena->pool};
    join_lines(layout, cells, 1, lg_buffer_extend(&line, measure_lines(layout, cells, 1)));
    return lg_buffer_steal(&line);
}

static gboolean make_preamble(Writer *writer, GError **error) {
    const LgCsvLayout *layout = writer->layout;
    if (layout->needs_line_end)
        writer->preamble = g_bytes_new(layout->line_end.text, layout->line_end.length);
    if (!layout->needs_header)
        return TRUE;
    LgArena arena;
    lg_arena_init(&arena, writer->pool);
    writer->preamble = make_header(layout, &arena, error);
    lg_arena_clear(&arena);
    return writer->preamble != NULL;
}

static LgWriter *open_writer(const LgWriteRequest *request, bool is_fixed, GError **error) {
    static const LgWriterOps ops = {new_encoder, encode,       finish_part, write_part, finish,
                                    free_part,   free_encoder, free_writer, take_text};
    LgCsvLayout *layout = lg_csv_layout_new(request, is_fixed, error);
    if (!layout)
        return NULL;
    Writer *writer = g_new(Writer, 1);
    *writer = (Writer){.base = {.ops = &ops, .need = LG_NEED_AS_TYPED}, .layout = layout, .pool = request->pool};
    if (!make_preamble(writer, error)) {
        free_writer(&writer->base);
        return NULL;
    }
    return &writer->base;
}

LgWriter *lg_csv_writer_open(const LgWriteRequest *request, GError **error) {
    return open_writer(request, false, error);
}

LgWriter *lg_fixed_writer_open(const LgWriteRequest *request, GError **error) {
    return open_writer(request, true, error);
}
