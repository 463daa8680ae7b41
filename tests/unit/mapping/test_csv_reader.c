/* The CSV reader over several files. */
#include <glib/gstdio.h>

#include "connectors/local/local.h"
#include "mapping/formats/reader.h"

static void append_cell(GString *out, const LgColumn *column, size_t row) {
    if (!lg_column_is_valid(column, row)) {
        g_string_append(out, " -");
    } else if (column->type.id == LG_TEXT) {
        LgView text = ((const LgView *)column->values)[row];
        g_string_append_printf(out, " '%.*s'", (int)text.length, text.data);
    } else {
        g_string_append_printf(out, " %" G_GINT64_FORMAT, ((const int64_t *)column->values)[row]);
    }
}

static void append_slice(GString *out, const LgReader *reader, LgSlice *slice, LgContext *context) {
    LgBatch batch;
    while (reader->ops->next_batch(reader, slice, context, &batch)) {
        for (size_t row = 0; row < batch.n_rows; row++) {
            LgOrigin origin = batch.origins[row];
            g_string_append_printf(out, "\n%zu:%" G_GUINT64_FORMAT, lg_origin_input(origin), lg_origin_line(origin));
            for (size_t i = 0; i < batch.n_columns; i++)
                append_cell(out, lg_batch_values(context, &batch, i), row);
        }
    }
    g_assert_no_error(context->stop);
    g_assert_cmpuint(context->row_errors->len, ==, 0);
}

/* The fields' names, then each row after its file and line. */
static char *describe(LgReader *reader, LgPool *pool) {
    GString *out = g_string_new("fields");
    g_autofree LgNeed *needs = g_new(LgNeed, reader->schema->count);
    for (size_t i = 0; i < reader->schema->count; i++) {
        g_string_append_printf(out, " %s", reader->schema->fields[i].name);
        needs[i] = LG_NEED_VALUES;
    }
    LgContext context;
    lg_context_init(&context, pool);
    g_assert_true(reader->ops->start(reader, needs, NULL));
    for (LgSlice *slice; reader->ops->next_slice(reader, &slice, NULL) && slice; reader->ops->free_slice(slice))
        append_slice(out, reader, slice, &context);
    lg_context_clear(&context);
    return g_string_free(out, FALSE);
}

static void check(const char *const *contents, const char *expected) {
    g_autofree char *folder = g_dir_make_tmp("lakegate-XXXXXX", NULL);
    g_autoptr(LgStore) store = lg_local_open("files", folder, TRUE);
    g_autoptr(LgPool) pool = lg_pool_new(1 << 20);
    g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func((GDestroyNotify)lg_input_free);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; contents[i]; i++) {
        g_autofree char *name = g_strdup_printf("%zu.csv", i);
        g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
        g_assert_true(g_file_set_contents(paths->pdata[i], contents[i], -1, NULL));
        g_autoptr(LgObject) object = lg_store_stat(store, name, NULL, NULL);
        g_ptr_array_add(inputs, lg_input_new(store, object, name));
    }

    LgReadRequest request = {inputs, .text = &(LgTextReadOptions){0}, .slice_bytes = 5, .n_threads = 1, .pool = pool};
    LgReader *reader = lg_csv_reader_open(&request, NULL);
    g_assert_nonnull(reader);
    g_autofree char *found = describe(reader, pool);
    g_assert_cmpstr(found, ==, expected);
    reader->ops->free(reader);
    for (guint i = 0; i < paths->len; i++)
        g_remove(paths->pdata[i]);
    g_rmdir(folder);
}

static void test_files_are_matched_by_name(void) {
    check((const char *[]){"id,name\n1,Ann", "", "Title\nNAME;city;ID\nBo;Oslo;2\n", "id,name\n", NULL},
          "fields id name city\n0:2 1 'Ann' -\n2:3 2 'Bo' 'Oslo'");
}

static void test_every_file_has_a_say_in_a_type(void) {
    check((const char *[]){"zip\n1234\n", "zip\n0123\n", NULL}, "fields zip\n0:2 '1234'\n1:2 '0123'");
}

static void test_names_that_clean_alike_keep_their_values(void) {
    check((const char *[]){"a b,a-b\n1,2\n", "a-b,a b\n2,1\n", NULL}, "fields a_b a_b_1\n0:2 1 2\n1:2 1 2");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/csv/files-are-matched-by-name", test_files_are_matched_by_name);
    g_test_add_func("/csv/every-file-has-a-say-in-a-type", test_every_file_has_a_say_in_a_type);
    g_test_add_func("/csv/names-that-clean-alike-keep-their-values", test_names_that_clean_alike_keep_their_values);
    return g_test_run();
}
