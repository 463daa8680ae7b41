/* What no spec can reach: the summary, the forms of a column, and nested values that no reader gives. */
#include "mapping/formats/parquet/write_summary.h"

typedef struct {
    LgSink sink;
    GByteArray *bytes;
    LgPool *pool;
    LgContext context;
    LgSchema *schema;
    LgWriter *writer;
    LgEncoder *encoder;
} File;

static gboolean collect(LgSink *sink, GBytes *bytes, GError **error) {
    (void)error;
    g_byte_array_append(((File *)sink)->bytes, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    return TRUE;
}

static void open_file(File *file, LgType type, GError **error) {
    *file = (File){{collect}, g_byte_array_new(), lg_pool_new(1 << 26), .schema = lg_schema_new()};
    lg_context_init(&file->context, file->pool);
    lg_schema_add(file->schema, "v", "v", type);
    file->writer = lg_parquet_writer_open(&(LgWriteRequest){file->schema, .pool = file->pool}, error);
    if (file->writer)
        file->encoder = file->writer->ops->new_encoder(file->writer);
}

static void add(File *file, LgColumn column, size_t n_rows) {
    file->writer->ops->encode(file->encoder, &file->context, &(LgBatch){n_rows, 1, &column});
}

static void end_slice(File *file) {
    LgPart *part = file->writer->ops->finish_part(file->encoder);
    g_assert_true(file->writer->ops->write_part(file->writer, part, &file->sink, NULL));
    file->writer->ops->free_part(part);
}

static const LgParquetSummary *finish(File *file) {
    g_assert_true(file->writer->ops->finish(file->writer, &file->sink, NULL));
    return lg_parquet_writer_summary(file->writer);
}

static void close_file(File *file) {
    if (file->writer) {
        file->writer->ops->free_encoder(file->encoder);
        file->writer->ops->free(file->writer);
    }
    lg_context_clear(&file->context);
    lg_schema_free(file->schema);
    lg_pool_free(file->pool);
    g_byte_array_unref(file->bytes);
}

/* `first`, NULL, `first` + 2 and so on. */
static LgColumn numbers(File *file, int64_t first, size_t count) {
    LgColumn column = lg_column_new_nullable(&file->context, (LgType){LG_INT64}, count);
    for (size_t i = 0; i < count; i++)
        ((int64_t *)column.values)[i] = first + (int64_t)i;
    lg_column_set_null(&file->context, &column, 1);
    return column;
}

static void test_the_summary_covers_every_row_group(void) {
    enum { N_BATCHES = 70, N_SLICES = 3 };
    LgType type = lg_type_struct(&(LgMember){"n", {LG_INT64}}, 1);
    File file;
    open_file(&file, type, NULL);
    LgSpan spans[LG_BATCH_ROWS];
    for (uint32_t row = 0; row < LG_BATCH_ROWS; row++)
        spans[row] = (LgSpan){row, 1};
    const int64_t firsts[N_SLICES] = {5000, -7, 0};
    for (size_t slice = 0; slice < N_SLICES; slice++) {
        LgColumn member = numbers(&file, firsts[slice], LG_BATCH_ROWS);
        for (size_t i = 0; i < N_BATCHES; i++)
            add(&file, (LgColumn){type, LG_FLAT, spans, .children = &member}, LG_BATCH_ROWS);
        end_slice(&file);
    }

    const LgParquetSummary *summary = finish(&file);
    g_assert_cmpuint(summary->n_rows, ==, (size_t)N_SLICES * N_BATCHES * LG_BATCH_ROWS);
    g_assert_cmpstr(summary->leaves[0].path[1], ==, "n");
    g_assert_cmpuint(summary->summaries[0].n_nulls, ==, (size_t)N_SLICES * N_BATCHES);
    LgLimits limits;
    g_assert_true(lg_bounds_limits(&summary->summaries[0].bounds, &summary->leaves[0], &limits));
    g_assert_cmpint(limits.least.whole, ==, -7);
    g_assert_cmpint(limits.greatest.whole, ==, 5000 + LG_BATCH_ROWS - 1);
    close_file(&file);
}

/* Enough batches for the later ones to bypass gathering, from two dictionaries, some with ids, and constants. */
static void write_indexed(File *file, bool flatten) {
    open_file(file, (LgType){LG_INT64}, NULL);
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    enum { N_ENTRIES = 900 };
    for (int64_t i = 0; i < 120; i++) {
        uint32_t indexes[LG_BATCH_ROWS];
        for (size_t row = 0; row < LG_BATCH_ROWS; row++)
            indexes[row] = g_rand_int_range(dice, 0, N_ENTRIES);
        int64_t which = i / 10 % 2;
        LgColumn column = numbers(file, which * 100000, N_ENTRIES);
        column.form = i % 7 ? LG_DICTIONARY : LG_CONSTANT;
        column.indexes = indexes;
        column.n_entries = N_ENTRIES;
        column.dictionary_id = i % 5 ? which + 1 : 0;
        if (flatten)
            lg_column_flatten(&file->context, &column, LG_BATCH_ROWS);
        add(file, column, LG_BATCH_ROWS);
    }
    end_slice(file);
    finish(file);
}

static void test_the_form_of_a_column_does_not_change_the_file(void) {
    File indexed, flat;
    write_indexed(&indexed, false);
    write_indexed(&flat, true);
    g_assert_cmpmem(indexed.bytes->data, indexed.bytes->len, flat.bytes->data, flat.bytes->len);
    close_file(&indexed);
    close_file(&flat);
}

static void test_a_dictionary_entry_must_fit_only_if_a_row_has_it(void) {
    File file;
    open_file(&file, (LgType){LG_INT8}, NULL);
    int64_t entries[] = {127, 128};
    uint32_t indexes[] = {0, 0, 1};
    LgColumn column = {{LG_INT8}, LG_DICTIONARY, entries, .indexes = indexes, .dictionary_id = 1, .n_entries = 2};
    add(&file, column, 2);
    g_assert_no_error(file.context.stop);
    add(&file, column, 3);
    g_assert_true(g_str_has_prefix(file.context.stop->message, "field \"v\": 128 does not fit"));
    close_file(&file);
}

/* Only the first write fails, so a writer that lost the error would go on to succeed. */
static gboolean refuse_once(LgSink *sink, GBytes *bytes, GError **error) {
    (void)bytes;
    sink->write = collect;
    return lg_fail(error, LG_ERROR_FAILED, "no room");
}

static void test_a_failed_write_of_gathered_rows_fails_the_file(void) {
    g_autoptr(GError) error = NULL;
    File file;
    open_file(&file, (LgType){LG_INT64}, NULL);
    add(&file, numbers(&file, 0, 10), 10);
    end_slice(&file);
    file.sink.write = refuse_once;
    g_assert_false(file.writer->ops->finish(file.writer, &file.sink, &error));
    g_assert_cmpstr(error->message, ==, "no room");
    close_file(&file);
}

static void test_a_null_key_names_its_field(void) {
    LgType type = lg_type_map((LgType){LG_INT64}, (LgType){LG_INT64});
    File file;
    open_file(&file, type, NULL);
    LgColumn members[] = {numbers(&file, 0, 2), numbers(&file, 0, 2)};
    add(&file, (LgColumn){type, LG_FLAT, &(LgSpan){0, 1}, .children = members}, 1);
    g_assert_no_error(file.context.stop);
    add(&file, (LgColumn){type, LG_FLAT, &(LgSpan){1, 1}, .children = members}, 1);
    g_assert_true(g_str_has_prefix(file.context.stop->message, "field \"v.key\": a map has a NULL key"));
    close_file(&file);
}

static void test_an_empty_struct_names_its_field(void) {
    g_autoptr(GError) error = NULL;
    File file;
    open_file(&file, lg_type_list(lg_type_struct(&(LgMember){0}, 0)), &error);
    g_assert_true(g_str_has_prefix(error->message, "field \"v.element\" is a struct with no members"));
    close_file(&file);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/parquet/the summary covers every row group", test_the_summary_covers_every_row_group);
    g_test_add_func("/parquet/form does not change the file", test_the_form_of_a_column_does_not_change_the_file);
    g_test_add_func("/parquet/only used entries must fit", test_a_dictionary_entry_must_fit_only_if_a_row_has_it);
    g_test_add_func("/parquet/a failed write fails the file", test_a_failed_write_of_gathered_rows_fails_the_file);
    g_test_add_func("/parquet/a NULL key names its field", test_a_null_key_names_its_field);
    g_test_add_func("/parquet/an empty struct names its field", test_an_empty_struct_names_its_field);
    return g_test_run();
}
