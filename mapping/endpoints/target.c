#include "mapping/endpoints/target.h"

#include "common/units.h"

static gboolean fail_exists(const LgTargetSpec *spec, GError **error) {
    return lg_fail(error, LG_ERROR_EXISTS, "the target %s already exists; to replace it set if_exists: overwrite%s",
                   spec->place.location.shown,
                   spec->place.format->is_text ? ", or to add to it if_exists: append" : "");
}

static gboolean look_for_existing(LgTarget *target, LgStore *store, GCancellable *cancel, GError **error) {
    const LgLocation *location = &target->spec->place.location;
    g_autoptr(GError) failure = NULL;
    if (lg_store_check_writable(store, location->path, LG_OBJECT_FILE, &failure))
        target->existing = lg_store_stat(store, location->path, cancel, &failure);
    if (failure && !lg_error_is(failure, LG_ERROR_NOT_FOUND)) {
        g_propagate_prefixed_error(error, g_steal_pointer(&failure), "cannot write the target: ");
        return FALSE;
    }

    if (!target->existing)
        return TRUE;
    if (target->existing->kind != LG_OBJECT_FILE)
        return lg_fail(error, LG_ERROR_FAILED, "the target %s is a %s; name a file", location->shown,
                       target->existing->kind == LG_OBJECT_FOLDER ? "folder" : "symlink");
    return target->spec->if_exists != LG_IF_EXISTS_FAIL || fail_exists(target->spec, error);
}

/* Shows the writer the start and the last byte of the file that its rows will follow. */
static gboolean read_ends(LgTarget *target, LgStore *store, GCancellable *cancel, GError **error) {
    const LgObject *existing = target->existing;
    size_t length = MIN(existing->size, LG_MIB);
    char *start = lg_pool_take(target->request.pool, length);
    target->request.existing = lg_pool_bytes(start, length);
    if (!lg_store_read(store, existing, 0, length, start, cancel, error))
        return FALSE;

    char last = start[length - 1];
    if (length < existing->size && !lg_store_read(store, existing, existing->size - 1, 1, &last, cancel, error))
        return FALSE;
    target->request.existing_ends_line = last == '\n' || last == '\r';
    return TRUE;
}

static gboolean write_bytes(LgSink *sink, GBytes *bytes, GError **error) {
    LgTarget *target = (LgTarget *)sink;
    target->n_bytes += g_bytes_get_size(bytes);
    return lg_output_write(target->output, bytes, error);
}

LgTarget *lg_target_open(const LgTargetSpec *spec, const LgSchema *schema, LgSession *session, GError **error) {
    g_autoptr(LgTarget) target = g_new0(LgTarget, 1);
    target->sink.write = write_bytes;
    target->spec = spec;
    target->request = (LgWriteRequest){schema, spec->compression, &spec->text, .pool = session->pool};

    const LgLocation *location = &spec->place.location;
    LgStore *store = lg_session_store(session, location, error);
    if (!store || !look_for_existing(target, store, session->cancel, error))
        return NULL;
    gboolean follows = spec->if_exists == LG_IF_EXISTS_APPEND && target->existing && target->existing->size;
    if (follows && !read_ends(target, store, session->cancel, error))
        return NULL;

    target->writer = spec->place.format->open_writer(&target->request, error);
    if (!target->writer) {
        g_prefix_error(error, "%s: ", location->shown);
        return NULL;
    }
    LgOutputOptions options = {spec->block_size, spec->concurrency, follows ? target->existing : NULL,
                               !target->existing};
    target->output = lg_output_new(store, location->path, &options, session->cancel);
    return g_steal_pointer(&target);
}

gboolean lg_target_publish(LgTarget *target, GError **error) {
    if (!target->writer->ops->finish(target->writer, &target->sink, error))
        return FALSE;

    LgCommit commit = {0};
    if (target->spec->if_exists != LG_IF_EXISTS_OVERWRITE)
        commit.condition = (LgCondition){!target->existing, target->existing ? target->existing->etag : NULL};
    if (target->existing) /* A file that was private stays so. */
        commit.attributes = (LgAttributes){.has_mode = target->existing->attributes.has_mode,
                                           .mode = target->existing->attributes.mode};

    g_autoptr(GError) failure = NULL;
    g_autoptr(LgObject) stored = lg_output_commit(target->output, &commit, &failure);
    if (stored)
        return TRUE;
    if (!lg_error_is(failure, LG_ERROR_EXISTS) && !lg_error_is(failure, LG_ERROR_STALE)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return FALSE;
    }
    if (target->spec->if_exists == LG_IF_EXISTS_FAIL)
        return fail_exists(target->spec, error);
    return lg_fail(error, LG_ERROR_STALE, "someone else changed %s during the run, so nothing was written; run again",
                   target->spec->place.location.shown);
}

void lg_target_free(LgTarget *target) {
    g_clear_pointer(&target->output, lg_output_free);
    if (target->writer)
        target->writer->ops->free(target->writer);
    g_clear_pointer(&target->request.existing, g_bytes_unref);
    g_clear_pointer(&target->existing, lg_object_unref);
    g_free(target);
}
