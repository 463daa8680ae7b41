#include "mapping/formats/orc/read_file.h"

#include "common/units.h"

#define MOST_METADATA (256 * LG_MIB)
#define MOST_BLOCK_SIZE (64 * LG_MIB)
#define TAIL_GUESS (64 * LG_KIB)

void lg_orc_messages_clear(LgOrcMessages *messages) {
    g_clear_pointer(&messages->blocks, g_ptr_array_unref);
}

static void *take_memory(void *data, size_t size) {
    enum { OVERHEAD = 32 };
    LgOrcMessages *messages = data;
    messages->size += size + OVERHEAD;
    if (messages->size > MOST_METADATA)
        return NULL;
    void *memory = g_malloc(MAX(size, 1));
    g_ptr_array_add(messages->blocks, memory);
    return memory;
}

static void keep_memory(void *data, void *memory) {
}

static void fail_metadata(bool is_too_large, GError **error) {
    if (is_too_large)
        (void)lg_fail(error, LG_ERROR_DATA, "the ORC metadata takes more than the limit of 256 MiB");
    else
        (void)lg_orc_damaged(error, "its metadata cannot be read");
}

void *lg_orc_unpack(LgOrcMessages *messages, const ProtobufCMessageDescriptor *kind, ProtobufCBinaryData bytes,
                    GError **error) {
    if (!messages->blocks)
        messages->blocks = g_ptr_array_new_with_free_func(g_free);
    ProtobufCAllocator allocator = {take_memory, keep_memory, messages};
    void *message = protobuf_c_message_unpack(kind, &allocator, bytes.len, bytes.data);
    if (!message)
        fail_metadata(messages->size > MOST_METADATA, error);
    return message;
}

void *lg_orc_file_unpack(const LgOrcFile *file, LgOrcMessages *messages, const ProtobufCMessageDescriptor *kind,
                         const char *stored, size_t length, GError **error) {
    LgOrcChunking chunking = file->chunking;
    chunking.room = MOST_METADATA;
    g_auto(LgOrcStream) stream;
    lg_orc_stream_init(&stream, &chunking, stored, length);
    const LgCursor *bytes = lg_orc_stream_fill(&stream, SIZE_MAX);
    if (!bytes->failed)
        return lg_orc_unpack(messages, kind, (ProtobufCBinaryData){bytes->left, (uint8_t *)bytes->at}, error);
    fail_metadata(chunking.room < 0, error);
    return NULL;
}

void *lg_orc_file_fetch(LgOrcFile *file, const ProtobufCMessageDescriptor *kind, LgRange range, GError **error) {
    if (range.length > MOST_METADATA) {
        fail_metadata(true, error);
        return NULL;
    }
    g_autoptr(LgRanges) ranges = lg_ranges_start(file->input, &range, 1, file->pool, file->cancel);
    if (!lg_ranges_wait(ranges, error))
        return NULL;
    return lg_orc_file_unpack(file, &file->messages, kind, lg_ranges_data(ranges, 0), range.length, error);
}

static gboolean fail_not_orc(GError **error) {
    return lg_fail(error, LG_ERROR_DATA, "the file is not ORC, or is cut short");
}

static gboolean accept_postscript(LgOrcFile *file, const LgOrc__PostScript *script, uint64_t before, GError **error) {
    /* The first Hive releases put the magic only at the start. */
    if (!script || (script->magic && !g_str_equal(script->magic, LG_ORC_MAGIC)) || !script->footer_length ||
        script->footer_length > before || script->metadata_length > before - script->footer_length)
        return fail_not_orc(error);
    if (script->n_version && script->version[0] != 0)
        return lg_fail(error, LG_ERROR_DATA, "the draft ORC 2 format is not supported; write the file as version 0.12");
    if (script->compression >= G_N_ELEMENTS(lg_orc_codecs))
        return lg_fail(error, LG_ERROR_DATA, "ORC compression number %u is not supported", script->compression);

    size_t block_size = script->block_size ? MIN(script->block_size, MOST_BLOCK_SIZE) : LG_ORC_BLOCK_SIZE;
    file->chunking =
        (LgOrcChunking){lg_orc_codecs[script->compression], block_size, file->pool, file->input, file->cancel};
    file->writer_version = script->writer_version;
    file->metadata = (LgRange){before - script->footer_length - script->metadata_length, script->metadata_length};
    return TRUE;
}

static gboolean read_footer(LgOrcFile *file, GError **error) {
    uint64_t size = file->input->object->size;
    if (size <= sizeof LG_ORC_MAGIC)
        return fail_not_orc(error);
    LgRange tail = {size - MIN(size, TAIL_GUESS), MIN(size, TAIL_GUESS)};
    g_autoptr(LgRanges) ranges = lg_ranges_start(file->input, &tail, 1, file->pool, file->cancel);
    if (!lg_ranges_wait(ranges, error))
        return FALSE;
    const char *bytes = lg_ranges_data(ranges, 0);
    size_t script_length = (uint8_t)bytes[tail.length - 1];
    if (script_length >= tail.length)
        return fail_not_orc(error);

    size_t at = tail.length - 1 - script_length;
    const LgOrc__PostScript *script = lg_orc_unpack(&file->messages, &lg_orc__post_script__descriptor,
                                                    (ProtobufCBinaryData){script_length, (uint8_t *)bytes + at}, NULL);
    if (!accept_postscript(file, script, tail.offset + at, error))
        return FALSE;
    const ProtobufCMessageDescriptor *kind = &lg_orc__footer__descriptor;
    uint64_t length = script->footer_length;
    file->footer = length <= at ? lg_orc_file_unpack(file, &file->messages, kind, bytes + at - length, length, error)
                                : lg_orc_file_fetch(file, kind, (LgRange){tail.offset + at - length, length}, error);
    return file->footer != NULL;
}

static gboolean check_stripes(const LgOrcFile *file, GError **error) {
    uint64_t end = 0, n_rows = 0, limit = file->metadata.offset;
    for (size_t i = 0; i < file->footer->n_stripes; i++) {
        const LgOrc__Stripe *stripe = file->footer->stripes[i];
        LgUint128 next = (LgUint128)stripe->offset + stripe->index_length + stripe->data_length + stripe->footer_length;
        if (stripe->offset < end || next > limit || stripe->footer_length > MOST_METADATA ||
            stripe->rows >> LG_ORIGIN_LINE_BITS)
            return lg_orc_damaged(error, "a stripe is out of place");
        end = next;
        n_rows += stripe->rows;
    }
    if (n_rows >> LG_ORIGIN_LINE_BITS || (file->footer->has_rows && n_rows != file->footer->rows))
        return lg_orc_damaged(error, "its stripes do not add up to its count of rows");
    return TRUE;
}

LgSchema *lg_orc_file_open(LgOrcFile *file, LgNameMode names, GError **error) {
    if (!read_footer(file, error) || !check_stripes(file, error))
        return NULL;
    const LgOrc__Footer *footer = file->footer;
    if (footer->has_encryption) {
        (void)lg_fail(error, LG_ERROR_DATA, "ORC column encryption is not supported; export the file without it");
        return NULL;
    }
    /* Java, writer 0, used its own hybrid calendar before files said which they use. */
    file->is_hybrid = footer->calendar ? footer->calendar == LG_ORC_HYBRID : footer->writer == 0;
    return lg_orc_read_types(file, names, error);
}

void lg_orc_file_clear(LgOrcFile *file) {
    lg_orc_messages_clear(&file->messages);
    g_clear_pointer(&file->columns, g_free);
}
