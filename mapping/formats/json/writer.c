/* Writes an object for each row, one to a line: bare for JSON Lines, and inside an array for JSON. */
#include "mapping/formats/writer.h"

#include "mapping/formats/json/print.h"

enum { PIECE_BYTES = 1 << 20, ROOM_FOR_ROW = 1 << 16 };

typedef struct {
    LgWriter base;
    const LgSchema *schema;
    LgPool *pool;
    LgJsonUse use;
    bool is_array;
    const char *line_end;
    const char *lead; /* What must come before the next part. */
    bool has_rows;
    LgBuffer keys;      /* What comes before each field's value, end to end. */
    size_t *key_starts; /* By field, and then the end. */
} Writer;

struct LgEncoder {
    const Writer *writer;
    LgBuffer lines;
    GPtrArray *pieces; /* GBytes: the slice's earlier lines. */
};

struct LgPart {
    GPtrArray *pieces;
};

static LgEncoder *new_encoder(const LgWriter *self) {
    const Writer *writer = (const Writer *)self;
    LgEncoder *encoder = g_new(LgEncoder, 1);
    *encoder = (LgEncoder){writer, {.pool = writer->pool}};
    return encoder;
}

static void free_encoder(LgEncoder *encoder) {
    g_clear_pointer(&encoder->pieces, g_ptr_array_unref);
    lg_buffer_clear(&encoder->lines);
    g_free(encoder);
}

static gboolean print_row(const Writer *writer, const LgBatch *batch, size_t row, LgBuffer *out, GError **error) {
    lg_buffer_append_byte(out, '{');
    for (size_t i = 0; i < batch->n_columns; i++) {
        size_t length = writer->key_starts[i + 1] - writer->key_starts[i];
        lg_copy_padded(lg_buffer_extend(out, length), writer->keys.data + writer->key_starts[i], length);
        if (!lg_json_print(out, &batch->columns[i], row, writer->use, error)) {
            g_prefix_error(error, "field \"%s\": ", writer->schema->fields[i].name);
            return FALSE;
        }
    }
    lg_buffer_append_byte(out, '}');
    return TRUE;
}

static void encode(LgEncoder *encoder, LgContext *context, LgBatch *batch) {
    const Writer *writer = encoder->writer;
    LgBuffer *lines = &encoder->lines;
    size_t end_length = strlen(writer->line_end);
    for (size_t i = 0; i < batch->n_columns; i++)
        lg_batch_values(context, batch, i);

    g_autoptr(GError) error = NULL;
    for (size_t row = 0; row < batch->n_rows && !context->stop; row++) {
        if (lines->length > PIECE_BYTES - ROOM_FOR_ROW) {
            g_ptr_array_add(encoder->pieces, lg_buffer_steal(lines));
            lg_buffer_reserve(lines, PIECE_BYTES);
        }
        if (!encoder->pieces)
            encoder->pieces = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
        else if (writer->is_array)
            lg_buffer_append(lines, writer->line_end, end_length);
        if (!print_row(writer, batch, row, lines, &error)) {
            lg_context_stop(context, LG_ERROR_DATA, "%s", error->message);
            context->stop_origin = batch->origins ? batch->origins[row] : 0;
        }
        if (!writer->is_array)
            lg_buffer_append(lines, writer->line_end, end_length);
    }
}

/* The last lines are copied, so that a few of them do not hold a whole piece while they wait to go up. */
static LgPart *finish_part(LgEncoder *encoder) {
    LgBuffer fitted = {.pool = encoder->lines.pool};
    lg_buffer_append(&fitted, encoder->lines.data, encoder->lines.length);
    encoder->lines.length = 0;
    LgPart *part = g_new(LgPart, 1);
    part->pieces = g_steal_pointer(&encoder->pieces);
    if (part->pieces)
        g_ptr_array_add(part->pieces, lg_buffer_steal(&fitted));
    return part;
}

static GPtrArray *take_text(LgPart *part) {
    return part->pieces ? g_steal_pointer(&part->pieces) : g_ptr_array_new();
}

static void free_part(LgPart *part) {
    g_clear_pointer(&part->pieces, g_ptr_array_unref);
    g_free(part);
}

static gboolean write_text(const char *text, LgSink *sink, GError **error) {
    g_autoptr(GBytes) bytes = g_bytes_new(text, strlen(text));
    return !*text || sink->write(sink, bytes, error);
}

static gboolean write_part(LgWriter *self, LgPart *part, LgSink *sink, GError **error) {
    Writer *writer = (Writer *)self;
    if (!write_text(writer->lead, sink, error))
        return FALSE;
    writer->lead = writer->is_array ? writer->line_end : "";
    writer->has_rows = true;
    for (guint i = 0; part->pieces && i < part->pieces->len; i++)
        if (!sink->write(sink, part->pieces->pdata[i], error))
            return FALSE;
    return TRUE;
}

static gboolean finish(LgWriter *self, LgSink *sink, GError **error) {
    const Writer *writer = (const Writer *)self;
    if (!writer->is_array)
        return TRUE;
    const char *line_end = writer->line_end + strlen(",");
    g_autofree char *end = g_strconcat(writer->has_rows ? line_end : "[", "]", line_end, NULL);
    return write_text(end, sink, error);
}

static void free_writer(LgWriter *self) {
    Writer *writer = (Writer *)self;
    lg_buffer_clear(&writer->keys);
    g_free(writer->key_starts);
    g_free(writer);
}

static Writer *writer_new(const LgWriteRequest *request, LgJsonUse use) {
    static const LgWriterOps ops = {new_encoder, encode,       finish_part, write_part, finish,
                                    free_part,   free_encoder, free_writer, take_text};
    const LgSchema *schema = request->schema;
    Writer *writer = g_new(Writer, 1);
    *writer = (Writer){{&ops, LG_NEED_VALUES},
                       schema,
                       request->pool,
                       use,
                       .line_end = "\n",
                       .lead = "",
                       .keys = {.pool = request->pool},
                       .key_starts = g_new0(size_t, schema->count + 1)};
    for (size_t i = 0; i < schema->count; i++) {
        lg_buffer_append(&writer->keys, ",", i > 0);
        lg_json_print_name(&writer->keys, schema->fields[i].name);
        lg_buffer_append_byte(&writer->keys, ':');
        writer->key_starts[i + 1] = writer->keys.length;
    }
    return writer;
}

static gboolean check_keys(const LgTextWriteOptions *options, GError **error) {
    const char *key = options->delimiter                      ? "delimiter"
                      : options->quote                        ? "quote"
                      : options->null_value                   ? "null_value"
                      : options->header                       ? "header"
                      : options->widths                       ? "widths"
                      : options->line_end == LG_LINE_END_NONE ? "line_end: none"
                                                              : NULL;
    return !key || lg_fail(error, LG_ERROR_USAGE, "%s means nothing in JSON; remove it from the target", key);
}

static gboolean check_existing(GBytes *existing, bool is_array, GError **error) {
    size_t length;
    const char *at = g_bytes_get_data(existing, &length), *end = at + length;
    while (at < end && (g_ascii_isspace(*at) || *at & 0x80)) /* Or a BOM. */
        at++;
    if (at < end && (is_array || *at != '{'))
        return lg_fail(error, LG_ERROR_USAGE,
                       "cannot append: rows can follow JSON Lines, but not %s\n"
                       "  use format: jsonl for a file of lines, or end the path with / to add files to a folder",
                       *at == '{' ? "as an array" : "an array or other text");
    return TRUE;
}

static LgWriter *open_writer(const LgWriteRequest *request, bool is_array, GError **error) {
    size_t length = 0;
    const char *start = request->existing ? g_bytes_get_data(request->existing, &length) : NULL;
    bool follows = length && !request->is_sibling;
    if (!check_keys(request->text, error) || (follows && !check_existing(request->existing, is_array, error)))
        return NULL;

    bool crlf = request->text->line_end == LG_LINE_END_CRLF ||
                (request->text->line_end == LG_LINE_END_AUTO && length && memmem(start, length, "\r\n", 2));
    Writer *writer = writer_new(request, LG_JSON_EXACT);
    writer->is_array = is_array;
    writer->line_end = &(crlf ? ",\r\n" : ",\n")[!is_array];
    if (is_array)
        writer->lead = crlf ? "[\r\n" : "[\n";
    else if (follows && !request->existing_ends_line)
        writer->lead = writer->line_end;
    return &writer->base;
}

LgWriter *lg_json_writer_open(const LgWriteRequest *request, GError **error) {
    return open_writer(request, true, error);
}

LgWriter *lg_json_lines_writer_open(const LgWriteRequest *request, GError **error) {
    return open_writer(request, false, error);
}

LgWriter *lg_json_lines_display(const LgWriteRequest *request) {
    return &writer_new(request, LG_JSON_FOR_DISPLAY)->base;
}
