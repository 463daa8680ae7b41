#include "mapping/publish/transfer.h"

#include "common/units.h"

/* Many transfers run at once, and each holds about three pieces. */
#define PIECE_SIZE (2 * LG_MIB)
#define PIECES_IN_FLIGHT 2

void lg_spot_clear(LgSpot *spot) {
    g_free(spot->connection);
    g_free(spot->path);
}

char *lg_spot_shown(const LgSpot *spot) {
    return g_strconcat(spot->connection ? spot->connection : "", "/", spot->path, NULL);
}

/* Succeeds if `failure`, which it takes, is NULL or one of those two. */
static gboolean tolerate(GError *failure, LgErrorCode one, LgErrorCode other, GError **error) {
    if (failure && !lg_error_is(failure, one) && !lg_error_is(failure, other)) {
        g_propagate_error(error, failure);
        return FALSE;
    }
    g_clear_error(&failure);
    return TRUE;
}

gboolean lg_transfer_find(LgStore *store, const char *path, LgObject **found, GError **error) {
    GError *failure = NULL;
    *found = lg_store_stat(store, path, NULL, &failure);
    return tolerate(failure, LG_ERROR_NOT_FOUND, LG_ERROR_NOT_FOUND, error);
}

gboolean lg_transfer_remove(LgStore *store, const LgObject *object, GError **error) {
    GError *failure = NULL;
    lg_store_remove(store, object, NULL, &failure);
    return tolerate(failure, LG_ERROR_NOT_FOUND, LG_ERROR_STALE, error);
}

static GBytes *read_piece(LgStore *store, const LgObject *object, uint64_t offset, uint64_t end, GError **error) {
    size_t length = MIN(end - offset, PIECE_SIZE);
    void *buffer = g_malloc(length);
    g_autoptr(GBytes) piece = g_bytes_new_take(buffer, length);
    return lg_store_read(store, object, offset, length, buffer, NULL, error) ? g_steal_pointer(&piece) : NULL;
}

gboolean lg_transfer_copy(LgStore *store, const LgObject *object, const LgSpot *to, const LgObject *base,
                          const LgCommit *commit, GError **error) {
    LgOutputOptions options = {PIECE_SIZE, PIECES_IN_FLIGHT, base, commit->condition.absent, commit->tag};
    g_autoptr(LgOutput) output = lg_output_new(to->store, to->path, &options, NULL);
    for (uint64_t at = 0; at < object->size; at += PIECE_SIZE) {
        g_autoptr(GBytes) piece = read_piece(store, object, at, object->size, error);
        if (!piece || !lg_output_write(output, piece, error))
            return FALSE;
    }
    g_autoptr(LgObject) stored = lg_output_commit(output, commit, error);
    return stored != NULL;
}

static gboolean make_parent(const LgSpot *spot, GError **error) {
    g_autofree char *parent = lg_store_parent(spot->path);
    GError *failure = NULL;
    g_autoptr(LgObject) made = *parent ? lg_store_make_folder(spot->store, parent, NULL, NULL, &failure) : NULL;
    return tolerate(failure, LG_ERROR_EXISTS, LG_ERROR_EXISTS, error);
}

static gboolean rename_to(const LgObject *object, const LgSpot *to, GError **error) {
    g_autoptr(LgObject) moved =
        lg_store_rename(to->store, object, to->path, (LgCondition){.absent = true}, NULL, error);
    return moved != NULL;
}

/* A folder is made only once it is missed, because a flat account needs none. */
static gboolean rename_making_folders(const LgObject *object, const LgSpot *to, GError **error) {
    GError *failure = NULL;
    return rename_to(object, to, &failure) || (tolerate(failure, LG_ERROR_NOT_FOUND, LG_ERROR_NOT_FOUND, error) &&
                                               make_parent(to, error) && rename_to(object, to, error));
}

gboolean lg_transfer_move(LgStore *store, const LgObject *object, const LgSpot *to, const LgCommit *commit,
                          GError **error) {
    GError *failure = NULL;
    if (store == to->store && rename_making_folders(object, to, &failure))
        return TRUE;
    LgCommit fresh = *commit;
    fresh.condition = (LgCondition){.absent = true};
    return tolerate(failure, LG_ERROR_CROSS_DEVICE, LG_ERROR_CROSS_DEVICE, error) &&
           lg_transfer_copy(store, object, to, NULL, &fresh, error) && lg_transfer_remove(store, object, error);
}

char *lg_transfer_digest(LgStore *store, const LgObject *object, uint64_t offset, uint64_t length, GError **error) {
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    for (uint64_t at = offset; at < offset + length; at += PIECE_SIZE) {
        g_autoptr(GBytes) piece = read_piece(store, object, at, offset + length, error);
        if (!piece)
            return NULL;
        g_checksum_update(checksum, g_bytes_get_data(piece, NULL), (gssize)g_bytes_get_size(piece));
    }
    return g_strdup(g_checksum_get_string(checksum));
}
