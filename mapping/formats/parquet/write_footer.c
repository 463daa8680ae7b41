/* Field ids are those of the format's parquet.thrift, whose structs the functions are named after. */
#include "mapping/formats/parquet/write_footer.h"

void lg_parquet_footer_init(LgParquetFooter *footer, const LgParquetLayout *layout) {
    *footer = (LgParquetFooter){.layout = layout, .offset = LG_PARQUET_MAGIC_LENGTH, .groups = {.pool = layout->pool}};
    footer->summary = (LgParquetSummary){0, layout->n_leaves, layout->leaves, g_new0(LgLeafSummary, layout->n_leaves)};
}

void lg_parquet_footer_clear(LgParquetFooter *footer) {
    lg_buffer_clear(&footer->groups);
    g_free(footer->summary.summaries);
}

static const LgParquetCodec codecs[] = {
    [LG_CODEC_NONE] = LG_PARQUET_UNCOMPRESSED, [LG_CODEC_SNAPPY] = LG_PARQUET_SNAPPY,
    [LG_CODEC_GZIP] = LG_PARQUET_GZIP,         [LG_CODEC_ZSTD] = LG_PARQUET_ZSTD,
    [LG_CODEC_LZ4] = LG_PARQUET_LZ4_RAW,       [LG_CODEC_BROTLI] = LG_PARQUET_BROTLI,
};

gboolean lg_parquet_check_codec(LgCodec codec, GError **error) {
    return codec == LG_CODEC_NONE || (codec < G_N_ELEMENTS(codecs) && codecs[codec]) ||
           lg_fail(error, LG_ERROR_USAGE,
                   "a Parquet file cannot be compressed with %s; use snappy, zstd, gzip, lz4, brotli or none",
                   lg_codec_names[codec]);
}

static void put_column_meta_data(LgParquetFooter *footer, const LgParquetLeaf *leaf, const LgParquetChunk *chunk,
                                 LgThrift meta) {
    lg_thrift_i32(&meta, 1, leaf->physical);
    lg_thrift_list(&meta, 2, LG_THRIFT_I32, chunk->dictionary_size ? 3 : 2);
    lg_thrift_i32(&meta, LG_THRIFT_ELEMENT, LG_PARQUET_PLAIN);
    lg_thrift_i32(&meta, LG_THRIFT_ELEMENT, LG_PARQUET_RLE);
    if (chunk->dictionary_size)
        lg_thrift_i32(&meta, LG_THRIFT_ELEMENT, LG_PARQUET_RLE_DICTIONARY);
    lg_thrift_list(&meta, 3, LG_THRIFT_BINARY, leaf->path_length);
    for (unsigned i = 0; i < leaf->path_length; i++)
        lg_thrift_string(&meta, LG_THRIFT_ELEMENT, leaf->path[i]);
    lg_thrift_i32(&meta, 4, codecs[footer->layout->codec]);
    lg_thrift_i64(&meta, 5, chunk->n_values);
    lg_thrift_i64(&meta, 6, chunk->uncompressed_size);
    lg_thrift_i64(&meta, 7, chunk->size);
    lg_thrift_i64(&meta, 9, footer->offset + chunk->dictionary_size);
    if (chunk->dictionary_size)
        lg_thrift_i64(&meta, 11, footer->offset);

    LgThrift statistics = lg_thrift_struct(&meta, 12);
    lg_thrift_i64(&statistics, 3, chunk->n_nulls);
    lg_bounds_write(&chunk->bounds, leaf, &statistics);
    lg_thrift_end(&statistics);
    lg_thrift_end(&meta);
    footer->offset += chunk->size;
}

void lg_parquet_footer_add(LgParquetFooter *footer, const LgRowGroup *group) {
    uint64_t start = footer->offset, uncompressed_size = 0;
    LgThrift row_group = {&footer->groups};
    lg_thrift_list(&row_group, 1, LG_THRIFT_STRUCT, group->n_chunks);
    for (size_t i = 0; i < group->n_chunks; i++) {
        LgThrift column_chunk = lg_thrift_struct(&row_group, LG_THRIFT_ELEMENT);
        lg_thrift_i64(&column_chunk, 2, 0);
        put_column_meta_data(footer, &footer->layout->leaves[i], &group->chunks[i], lg_thrift_struct(&column_chunk, 3));
        lg_thrift_end(&column_chunk);
        uncompressed_size += group->chunks[i].uncompressed_size;
        footer->summary.summaries[i].n_nulls += group->chunks[i].n_nulls;
        lg_bounds_merge(&footer->summary.summaries[i].bounds, &footer->layout->leaves[i], &group->chunks[i].bounds);
    }
    lg_thrift_i64(&row_group, 2, uncompressed_size);
    lg_thrift_i64(&row_group, 3, group->n_rows);
    lg_thrift_i64(&row_group, 5, start);
    lg_thrift_i64(&row_group, 6, footer->offset - start);
    lg_thrift_end(&row_group);
    footer->summary.n_rows += group->n_rows;
    footer->n_groups++;
}

static void put_logical_type(const LgParquetLeaf *leaf, LgThrift logical) {
    LgThrift member = lg_thrift_struct(&logical, leaf->logical);
    if (leaf->logical == LG_LOGICAL_DECIMAL) {
        lg_thrift_i32(&member, 1, leaf->type.scale);
        lg_thrift_i32(&member, 2, leaf->type.precision);
    } else if (leaf->logical == LG_LOGICAL_INTEGER) {
        lg_thrift_i8(&member, 1, (int8_t)leaf->bits);
        lg_thrift_bool(&member, 2, true); /* Signed. */
    } else if (leaf->logical == LG_LOGICAL_TIME || leaf->logical == LG_LOGICAL_TIMESTAMP) {
        /* Whether it is adjusted to UTC. A time of day has no zone. */
        lg_thrift_bool(&member, 1, leaf->logical == LG_LOGICAL_TIMESTAMP && !leaf->type.local);
        lg_thrift_choice(&member, 2, leaf->type.nanos ? LG_PARQUET_NANOS : LG_PARQUET_MICROS);
    }
    lg_thrift_end(&member);
    lg_thrift_end(&logical);
}

static LgParquetRepetition repetition_of(const LgParquetBranch *branch) {
    return branch->is_key ? LG_PARQUET_REQUIRED : LG_PARQUET_OPTIONAL;
}

static void put_field_id(const LgParquetBranch *branch, LgThrift *element) {
    if (branch->field_id >= 0)
        lg_thrift_i32(element, 9, branch->field_id);
}

static void put_leaf_element(const LgParquetBranch *branch, const LgParquetLeaf *leaf, LgThrift element) {
    lg_thrift_i32(&element, 1, leaf->physical);
    if (leaf->physical == LG_PARQUET_FIXED_LEN_BYTE_ARRAY)
        lg_thrift_i32(&element, 2, leaf->width);
    lg_thrift_i32(&element, 3, repetition_of(branch));
    lg_thrift_string(&element, 4, branch->name);
    if (leaf->converted != LG_CONVERTED_NONE)
        lg_thrift_i32(&element, 6, leaf->converted);
    if (leaf->logical == LG_LOGICAL_DECIMAL) {
        lg_thrift_i32(&element, 7, leaf->type.scale);
        lg_thrift_i32(&element, 8, leaf->type.precision);
    }
    put_field_id(branch, &element);
    if (leaf->logical != LG_LOGICAL_NONE)
        put_logical_type(leaf, lg_thrift_struct(&element, 10));
    lg_thrift_end(&element);
}

static LgThrift begin_group_element(LgThrift *file, const char *name, LgParquetRepetition repetition,
                                    size_t n_members) {
    LgThrift element = lg_thrift_struct(file, LG_THRIFT_ELEMENT);
    lg_thrift_i32(&element, 3, repetition);
    lg_thrift_string(&element, 4, name);
    lg_thrift_i32(&element, 5, (int32_t)n_members);
    return element;
}

static void put_schema_elements(const LgParquetLayout *layout, const LgParquetBranch *branch, LgThrift *file) {
    if (!branch->n_members) {
        put_leaf_element(branch, &layout->leaves[branch->first_leaf], lg_thrift_struct(file, LG_THRIFT_ELEMENT));
        return;
    }
    const char *repeated = lg_parquet_repeated_name(branch->id);
    LgThrift element = begin_group_element(file, branch->name, repetition_of(branch), repeated ? 1 : branch->n_members);
    if (repeated)
        lg_thrift_i32(&element, 6, branch->id == LG_LIST ? LG_CONVERTED_LIST : LG_CONVERTED_MAP);
    put_field_id(branch, &element);
    if (repeated) {
        lg_thrift_choice(&element, 10, branch->id == LG_LIST ? LG_LOGICAL_LIST : LG_LOGICAL_MAP);
        lg_thrift_end(&element);
        element = begin_group_element(file, repeated, LG_PARQUET_REPEATED, branch->n_members);
    }
    lg_thrift_end(&element);
    for (size_t i = 0; i < branch->n_members; i++)
        put_schema_elements(layout, &branch->members[i], file);
}

static void put_file_meta_data(const LgParquetFooter *footer, LgThrift file) {
    enum { TYPE_DEFINED_ORDER = 1 };
    const LgParquetLayout *layout = footer->layout;
    lg_thrift_i32(&file, 1, 1);

    lg_thrift_list(&file, 2, LG_THRIFT_STRUCT, 1 + layout->n_elements);
    LgThrift root = lg_thrift_struct(&file, LG_THRIFT_ELEMENT);
    lg_thrift_string(&root, 4, "schema");
    lg_thrift_i32(&root, 5, (int32_t)layout->n_fields);
    lg_thrift_end(&root);
    for (size_t i = 0; i < layout->n_fields; i++)
        put_schema_elements(layout, &layout->fields[i], &file);

    lg_thrift_i64(&file, 3, footer->summary.n_rows);
    lg_thrift_list(&file, 4, LG_THRIFT_STRUCT, footer->n_groups);
    lg_buffer_append(file.out, footer->groups.data, footer->groups.length);
    /* Spark trusts the bounds of text only from a writer that names itself in this form. */
    lg_thrift_string(&file, 6, "lakegate version " LG_VERSION " (build " LG_VERSION ")");
    lg_thrift_list(&file, 7, LG_THRIFT_STRUCT, layout->n_leaves);
    for (size_t i = 0; i < layout->n_leaves; i++)
        lg_thrift_choice(&file, LG_THRIFT_ELEMENT, TYPE_DEFINED_ORDER);
    lg_thrift_end(&file);
}

GBytes *lg_parquet_footer_finish(const LgParquetFooter *footer, GError **error) {
    g_auto(LgBuffer) out = {.pool = footer->layout->pool};
    put_file_meta_data(footer, (LgThrift){&out});
    if (out.length > INT32_MAX) {
        g_set_error(error, LG_ERROR, LG_ERROR_DATA,
                    "the Parquet file's metadata would pass 2 GiB\n  write fewer rows or fields to one file");
        return NULL;
    }
    uint32_t length = out.length;
    lg_buffer_append(&out, &length, sizeof length);
    lg_buffer_append(&out, LG_PARQUET_MAGIC, LG_PARQUET_MAGIC_LENGTH);
    return lg_buffer_steal(&out);
}
