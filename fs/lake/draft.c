#include "fs/lake/draft.h"

#include "common/units.h"
#include "fs/lake/reader.h"
#include "fs/lake/sender.h"

/* 0 <= remote <= unchanged <= size. */
struct LgDraft {
    LgChannel *channel;
    LgStaged *staged;
    LgObject *base;
    LgReader *reader;   /* Of `base`. */
    uint64_t remote;    /* The bytes before this are only in `base`: the staged file has a hole there. */
    uint64_t unchanged; /* The bytes before this are the same as in `base`. */
    uint64_t size;

    LgSender *sender;
    bool hold_back; /* Sending ahead has not paid off since the last commit. */
};

static void set_size(LgDraft *draft, uint64_t size) {
    LG_COUNT(draft->channel, staged_bytes, size - draft->size);
    draft->size = size;
}

void lg_draft_rebase(LgDraft *draft, const LgObject *base) {
    g_clear_pointer(&draft->reader, lg_reader_unref);
    g_clear_pointer(&draft->base, lg_object_unref);
    draft->base = lg_object_ref(base);
    draft->reader = lg_reader_new(draft->channel, base);
}

LgDraft *lg_draft_new(LgChannel *channel, const LgObject *base, GError **error) {
    LgStaged *staged = lg_staged_new(channel->resources->staging, error);
    if (!staged)
        return NULL;
    LgDraft *draft = g_new(LgDraft, 1);
    *draft = (LgDraft){.channel = channel, .staged = staged};
    LG_COUNT(channel, staged_files, 1);
    if (base) {
        lg_draft_rebase(draft, base);
        set_size(draft, draft->remote = draft->unchanged = base->size);
    }
    return draft;
}

void lg_draft_free(LgDraft *draft) {
    lg_draft_stop_sending(draft);
    set_size(draft, 0);
    LG_COUNT(draft->channel, staged_files, -1);
    g_clear_pointer(&draft->reader, lg_reader_unref);
    g_clear_pointer(&draft->base, lg_object_unref);
    lg_staged_free(draft->staged);
    g_free(draft);
}

uint64_t lg_draft_size(const LgDraft *draft) {
    return draft->size;
}

bool lg_draft_is_staged_from(const LgDraft *draft, uint64_t offset) {
    return offset >= draft->remote;
}

gboolean lg_draft_read(LgDraft *draft, uint64_t offset, size_t length, GPtrArray *pieces, GCancellable *cancel,
                       GError **error) {
    uint64_t end = MIN(offset + length, draft->size);
    if (offset < draft->remote) {
        if (!lg_reader_read(draft->reader, offset, MIN(end, draft->remote) - offset, pieces, cancel, error))
            return FALSE;
        offset = draft->remote;
    }
    if (offset >= end)
        return TRUE;
    void *buffer = lg_pool_take(draft->channel->resources->pool, end - offset);
    g_ptr_array_add(pieces, lg_pool_bytes(buffer, end - offset));
    return lg_staged_read(draft->staged, offset, end - offset, buffer, error);
}

gboolean lg_draft_fetch(LgDraft *draft, const atomic_uint *wanted, GCancellable *cancel, GError **error) {
    for (uint64_t offset = 0; offset < draft->remote;) {
        if (wanted && !*wanted)
            return TRUE;
        g_autoptr(GPtrArray) pieces = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
        if (!lg_reader_read(draft->reader, offset, MIN(LG_MIB, draft->remote - offset), pieces, cancel, error))
            return FALSE;
        for (guint i = 0; i < pieces->len; i++) {
            gsize length;
            const void *bytes = g_bytes_get_data(pieces->pdata[i], &length);
            if (!lg_staged_write(draft->staged, offset, length, bytes, error))
                return FALSE;
            offset += length;
        }
    }
    draft->remote = 0;
    return TRUE;
}

void lg_draft_stop_sending(LgDraft *draft) {
    g_clear_pointer(&draft->sender, lg_sender_free);
}

/* Call before the bytes from `offset` on may change. */
static void touch(LgDraft *draft, uint64_t offset) {
    if (draft->sender && offset < lg_sender_position(draft->sender)) {
        lg_draft_stop_sending(draft);
        draft->hold_back = true;
    }
    draft->unchanged = MIN(draft->unchanged, offset);
}

gboolean lg_draft_write(LgDraft *draft, uint64_t offset, const void *bytes, size_t length, GCancellable *cancel,
                        GError **error) {
    if (offset < draft->remote && !lg_draft_fetch(draft, NULL, cancel, error))
        return FALSE;
    touch(draft, offset);
    if (offset != draft->size)
        draft->hold_back = true;
    if (!lg_staged_write(draft->staged, offset, length, bytes, error)) {
        /* What a full disk let through must not show up later in a hole. */
        lg_staged_resize(draft->staged, draft->size, NULL);
        return FALSE;
    }
    set_size(draft, MAX(draft->size, offset + length));
    return TRUE;
}

gboolean lg_draft_resize(LgDraft *draft, uint64_t size, GError **error) {
    if (draft->sender && size < lg_sender_position(draft->sender))
        lg_draft_stop_sending(draft);
    if (!lg_staged_resize(draft->staged, size, error))
        return FALSE;
    draft->hold_back = size > 0;
    draft->unchanged = MIN(draft->unchanged, size);
    draft->remote = MIN(draft->remote, size);
    set_size(draft, size);
    return TRUE;
}

/* Whether the file only adds to a base that is worth reusing. */
static bool is_append(const LgDraft *draft) {
    return draft->base && draft->unchanged == draft->base->size && draft->size > draft->unchanged &&
           draft->unchanged > draft->channel->resources->block_size;
}

static gboolean start_sending(LgDraft *draft, const char *path, GCancellable *cancel, GError **error) {
    if (is_append(draft)) {
        g_autoptr(GError) failure = NULL;
        if ((draft->sender = lg_sender_new(draft->channel, path, draft->staged, draft->base, cancel, &failure)))
            return TRUE;
        if (!lg_error_is(failure, LG_ERROR_UNSUPPORTED)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return FALSE;
        }
    }
    if (!lg_draft_fetch(draft, NULL, cancel, error) ||
        !(draft->sender = lg_sender_new(draft->channel, path, draft->staged, NULL, cancel, error)))
        return FALSE;
    if (!draft->base)
        lg_sender_expect_new(draft->sender);
    return TRUE;
}

void lg_draft_send_ahead(LgDraft *draft, const char *path, GCancellable *cancel) {
    if (draft->hold_back || draft->size - draft->unchanged <= draft->channel->resources->block_size)
        return;
    if (draft->sender || start_sending(draft, path, cancel, NULL))
        lg_sender_advance(draft->sender, draft->size);
    else
        draft->hold_back = true;
}

static LgObject *publish(LgDraft *draft, const char *path, const LgCommit *commit, GCancellable *cancel,
                         GError **error) {
    if (draft->sender && lg_sender_has_failed(draft->sender))
        lg_draft_stop_sending(draft);
    if (!draft->sender && draft->size <= draft->channel->resources->block_size) {
        if (!lg_draft_fetch(draft, NULL, cancel, error))
            return NULL;
        return lg_send_whole(draft->channel, path, draft->staged, draft->size, commit, cancel, error);
    }
    if (!draft->sender && !start_sending(draft, path, cancel, error))
        return NULL;
    g_autoptr(LgSender) sender = g_steal_pointer(&draft->sender);
    return lg_sender_commit(sender, draft->size, commit, cancel, error);
}

LgObject *lg_draft_commit(LgDraft *draft, const char *path, const LgCommit *commit, GCancellable *cancel,
                          GError **error) {
    LgObject *object = publish(draft, path, commit, cancel, error);
    if (!object)
        return NULL;
    lg_draft_rebase(draft, object);
    draft->unchanged = draft->size;
    draft->hold_back = false;
    draft->staged->kept = false;
    return object;
}

const char *lg_draft_keep(LgDraft *draft, const char *name) {
    if (!draft->staged->kept) {
        /* The name owns up to the hole, which would otherwise pass for content. */
        g_autofree char *label =
            draft->remote ? g_strdup_printf("%s.from-byte-%" G_GUINT64_FORMAT, name, draft->remote) : g_strdup(name);
        lg_staged_keep(draft->staged, draft->channel->resources->staging, label);
    }
    return draft->staged->path;
}

bool lg_draft_is_kept(const LgDraft *draft) {
    return draft->staged->kept;
}
