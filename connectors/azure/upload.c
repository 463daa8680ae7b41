/* Writing a file in blocks. Where the service refuses blocks over an existing file (one that Spark wrote, for
 * instance), or that file has an ACL of its own, they go to a temporary name that is then renamed. */
#include "common/units.h"
#include "connectors/azure/object.h"
#include "connectors/azure/put.h"

#define BLOCK_ID_BYTES 16
#define MIN_BLOCK_ID_BYTES 12 /* Eight random bytes and the index. */
#define MAX_BLOCK_ID_BYTES 64
#define COPY_BLOCK_BYTES (16 * LG_MIB)

typedef struct {
    LgUpload upload;
    /* Staged blocks belong to the name, so random ids keep two uploads from mixing. A blob's ids have one length. */
    guint8 id[MAX_BLOCK_ID_BYTES];
    size_t id_size;
    LgObject *base;
    GString *base_blocks; /* The start of the block list. */

    GMutex lock; /* Over what follows. */
    uint64_t staged_bytes;
    char *temporary; /* Set once. */
    gboolean placed, sheltered;
} Upload;

static gboolean cannot_reuse(GError **error) {
    g_clear_error(error);
    return lg_fail(error, LG_ERROR_UNSUPPORTED, "the service cannot reuse the blocks of this file");
}

static gboolean adopt_blocks(Upload *self, const LgXml *list, GError **error) {
    uint64_t size = 0;
    unsigned count = 0;
    for (const LgXml *block = lg_xml_items(list, "CommittedBlocks"); block; block = block->next, count++) {
        const char *id = lg_xml_text(block, "Name"), *length = lg_xml_text(block, "Size");
        if (!id || !length)
            return cannot_reuse(error);
        g_free(g_base64_decode(id, &self->id_size));
        g_autofree char *element = g_markup_printf_escaped("<Committed>%s</Committed>", id);
        g_string_append(self->base_blocks, element);
        size += g_ascii_strtoull(length, NULL, 10);
    }
    /* Rewriting a file of very many blocks leaves room for the new ones, and for later appends. */
    return (size == self->base->size && count <= LG_UPLOAD_MAX_BLOCKS / 2 && self->id_size >= MIN_BLOCK_ID_BYTES &&
            self->id_size <= MAX_BLOCK_ID_BYTES) ||
           cannot_reuse(error);
}

static gboolean reuse_base(Upload *self, GCancellable *cancel, GError **error) {
    if (!g_str_equal(self->base->path, self->upload.path))
        return cannot_reuse(error);
    g_autoptr(LgCall) call = lg_call_new((LgLake *)self->upload.store, "GET", LG_API_BLOB, self->upload.path);
    lg_query_add(call->query, "comp", "blocklist");
    lg_query_add(call->query, "blocklisttype", "committed");
    if (!lg_call_send(call, cancel, error))
        return call->reply.status >= 400 && !lg_http_status_is_transient(call->reply.status) && cannot_reuse(error);
    /* The commit's condition would catch another version too, but only after all the blocks had gone up. */
    g_autofree char *etag = lg_lake_etag(lg_call_header(call, "ETag"));
    if (etag && g_strcmp0(etag, self->base->etag) != 0)
        return lg_store_refuse(error, LG_ERROR_STALE);
    g_autoptr(LgXml) list = lg_xml_parse(call->reply.body, "BlockList", error);
    return list && adopt_blocks(self, list, error);
}

LgUpload *lg_lake_upload_begin(LgStore *store, const char *path, const LgObject *base, GCancellable *cancel,
                               GError **error) {
    Upload *self = g_new(Upload, 1);
    *self = (Upload){{store, g_strdup(path)}, .id_size = BLOCK_ID_BYTES, .base_blocks = g_string_new("")};
    g_mutex_init(&self->lock);
    for (size_t i = 0; i < sizeof self->id; i++)
        self->id[i] = g_random_int();
    self->base = base ? lg_object_ref(base) : NULL;
    g_autoptr(LgUpload) upload = &self->upload;
    return !base || reuse_base(self, cancel, error) ? g_steal_pointer(&upload) : NULL;
}

static char *block_id(const Upload *self, uint32_t index) {
    guint8 id[MAX_BLOCK_ID_BYTES];
    memcpy(id, self->id, sizeof id);
    memcpy(id + self->id_size - sizeof index, &index, sizeof index);
    return g_base64_encode(id, self->id_size);
}

/* Blocks cannot move to another name, so whether they need a private folder is settled before the first. */
static gboolean choose_place(Upload *self, GCancellable *cancel, GError **error) {
    LgLake *lake = (LgLake *)self->upload.store;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    if (self->placed || self->upload.is_new || lg_lake_is_onelake(lake) || lake->namespace == LG_NAMESPACE_FLAT)
        return TRUE;
    g_auto(LgLegacy) legacy = {0};
    if (!lg_legacy_read(lake, self->upload.path, &legacy, cancel, error) ||
        (legacy.acl && !(self->temporary = lg_shelter_make(lake, self->upload.path, self->upload.tag, cancel, error))))
        return FALSE;
    self->sheltered = legacy.acl != NULL;
    self->placed = TRUE;
    return TRUE;
}

static const char *staging_path(Upload *self) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    return self->temporary ? self->temporary : self->upload.path;
}

/* After `call` to `path` has failed: whether to go on under a temporary name, in which case the error is dropped. */
static gboolean change_to_temporary(Upload *self, const LgCall *call, const char *path, GError **error) {
    /* The second means that someone else's leftover blocks have ids of another length. */
    if (path != self->upload.path ||
        !(lg_call_refused(call, "BlobOperationNotSupported") || lg_call_refused(call, "InvalidBlobOrBlock")))
        return FALSE;
    g_clear_error(error);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    if (self->temporary)
        return TRUE;
    if (self->staged_bytes) /* Blocks were taken until now, so the file has just been replaced. */
        return lg_store_refuse(error, LG_ERROR_STALE);
    self->temporary = lg_store_temporary_beside(path, self->upload.tag);
    return TRUE;
}

/* FALSE if the upload has moved away from `path` meanwhile. */
static gboolean count_staged(Upload *self, const char *path, uint64_t size) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    if (self->temporary && path != self->temporary)
        return FALSE;
    self->staged_bytes += size;
    return TRUE;
}

gboolean lg_lake_upload_block(LgUpload *upload, unsigned index, uint64_t offset, GPtrArray *content,
                              GCancellable *cancel, GError **error) {
    Upload *self = (Upload *)upload;
    if (!choose_place(self, cancel, error))
        return FALSE;
    g_autofree char *id = block_id(self, index);
    for (;;) {
        const char *path = staging_path(self);
        g_autoptr(LgCall) call = lg_call_new((LgLake *)upload->store, "PUT", LG_API_BLOB, path);
        lg_query_add(call->query, "comp", "block");
        lg_query_add(call->query, "blockid", id);
        call->body = content;
        if (!lg_call_send(call, cancel, error)) {
            if (!change_to_temporary(self, call, path, error))
                return FALSE;
        } else if (count_staged(self, path, lg_content_size(content))) {
            return TRUE;
        }
    }
}

static void list_block(const Upload *self, unsigned index, GString *list) {
    g_autofree char *id = block_id(self, index);
    g_string_append_printf(list, "<Latest>%s</Latest>", id);
}

/* Blocks cannot be reused under another name, so the base is sent again, with indexes that the caller never uses. */
static gboolean restage_base(Upload *self, GCancellable *cancel, GError **error) {
    LgStore *store = self->upload.store;
    g_autoptr(LgObject) base = g_steal_pointer(&self->base);
    g_string_truncate(self->base_blocks, 0);
    unsigned index = LG_UPLOAD_MAX_BLOCKS;
    for (uint64_t at = 0; base && at < base->size; at += COPY_BLOCK_BYTES, index++) {
        size_t length = MIN(base->size - at, COPY_BLOCK_BYTES);
        void *buffer = g_malloc(length);
        g_autoptr(GPtrArray) content = lg_content_new(g_bytes_new_take(buffer, length));
        if (!store->ops->read(store, base, at, length, buffer, cancel, error) ||
            !lg_lake_upload_block(&self->upload, index, at, content, cancel, error))
            return FALSE;
        list_block(self, index, self->base_blocks);
    }
    return TRUE;
}

static GPtrArray *block_list(const Upload *self, unsigned n_blocks) {
    GString *list = g_string_new("<?xml version=\"1.0\" encoding=\"utf-8\"?><BlockList>");
    g_string_append(list, self->base_blocks->str);
    for (unsigned i = 0; i < n_blocks; i++)
        list_block(self, i, list);
    return lg_content_new(g_string_free_to_bytes(g_string_append(list, "</BlockList>")));
}

static LgObject *commit_blocks(Upload *self, unsigned n_blocks, LgWrite write, GCancellable *cancel, GError **error) {
    const char *path = self->upload.path;
    for (;;) {
        if (self->temporary && !restage_base(self, cancel, error))
            return NULL;
        g_autoptr(GPtrArray) body = block_list(self, n_blocks);
        g_autoptr(LgCall) call = lg_call_new((LgLake *)self->upload.store, "PUT", LG_API_BLOB, staging_path(self));
        lg_query_add(call->query, "comp", "blocklist");
        call->body = body;
        write.size = (self->base ? self->base->size : 0) + self->staged_bytes;
        if (self->temporary)
            return lg_write_by_rename(&write, call, self->temporary, path, cancel, error);
        LgObject *file = lg_write_in_place(&write, call, path, cancel, error);
        if (file || !change_to_temporary(self, call, path, error))
            return file;
    }
}

LgObject *lg_lake_upload_commit(LgUpload *upload, unsigned n_blocks, const LgCommit *commit, GCancellable *cancel,
                                GError **error) {
    Upload *self = (Upload *)upload;
    LgLake *lake = (LgLake *)upload->store;
    g_autoptr(LgObject) base = self->base ? lg_object_ref(self->base) : NULL;
    LgCommit guarded = *commit;
    if (base && !commit->condition.etag && !commit->condition.absent)
        guarded.condition.etag = base->etag;
    gboolean replaces = guarded.condition.etag || (!guarded.condition.absent && (!upload->is_new || self->temporary));
    g_auto(LgLegacy) legacy = {0}; /* Read afresh, since the blocks may have taken hours. */
    if (!choose_place(self, cancel, error) ||
        !lg_write_check_name_is_no_folder(lake, upload->path, &guarded, cancel, error) ||
        (replaces && !lg_legacy_read(lake, upload->path, &legacy, cancel, error)))
        return NULL;
    LgObject *file = commit_blocks(self, n_blocks, (LgWrite){0, &guarded, &legacy}, cancel, error);
    if (file && self->sheltered) {
        lg_shelter_remove(lake, self->temporary);
        self->sheltered = FALSE;
    }
    return file;
}

/* There is no call that drops staged blocks. They are invisible, and the service clears them after a week. */
void lg_lake_upload_free(LgUpload *upload) {
    Upload *self = (Upload *)upload;
    if (self->sheltered)
        lg_shelter_remove((LgLake *)upload->store, self->temporary);
    lg_object_unref(self->base);
    g_string_free(self->base_blocks, TRUE);
    g_mutex_clear(&self->lock);
    g_free(self->temporary);
    g_free(upload->path);
    g_free(self);
}
