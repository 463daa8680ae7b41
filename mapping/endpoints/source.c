#include "mapping/endpoints/source.h"

#include "common/units.h"

/* A slice becomes a Parquet row group, so it should not be small; a modest input should still use every core. */
#define LEAST_SLICE (4 * LG_MIB)
#define MOST_SLICE (16 * LG_MIB)
enum { SLICES_WANTED = 8, SLICES_HELD_BY_A_WORKER = 3 };

static uint64_t setting(const char *variable, uint64_t otherwise) {
    const char *text = g_getenv(variable);
    guint64 value = 0;
    return text && g_ascii_string_to_unsigned(text, 10, 1, LG_GIB, &value, NULL) ? value : otherwise;
}

static void share_out(LgSource *source) {
    LgReadRequest *request = &source->request;
    uint64_t slice = CLAMP(source->n_bytes / SLICES_WANTED / LG_MIB * LG_MIB, LEAST_SLICE, MOST_SLICE);
    request->slice_bytes = setting("LAKEGATE_SLICE_BYTES", slice);

    uint64_t n_slices = source->n_bytes / request->slice_bytes + request->inputs->len;
    uint64_t affordable = lg_pool_budget(request->pool) / (request->slice_bytes * SLICES_HELD_BY_A_WORKER);
    uint64_t n_threads = setting("LAKEGATE_THREADS", g_get_num_processors());
    request->n_threads = CLAMP(MIN(n_slices, affordable), 1, n_threads);
}

static gboolean find_files(LgSource *source, const LgLocation *location, LgSession *session, GError **error) {
    LgStore *store = lg_session_store(session, location, error);
    g_autoptr(LgObject) object = store ? lg_store_stat(store, location->path, session->cancel, error) : NULL;
    if (!object)
        return FALSE;
    if (object->kind != LG_OBJECT_FILE)
        return lg_fail(error, LG_ERROR_FAILED, "%s is a %s; name a file", location->shown,
                       object->kind == LG_OBJECT_FOLDER ? "folder" : "symlink");
    g_ptr_array_add(source->request.inputs, lg_input_new(store, object, location->shown));
    source->n_bytes += object->size;
    return TRUE;
}

LgSource *lg_source_open(const LgSourceSpec *spec, LgNameMode names, LgSession *session, GError **error) {
    g_autoptr(LgSource) source = g_new0(LgSource, 1);
    source->request = (LgReadRequest){.inputs = g_ptr_array_new_with_free_func((GDestroyNotify)lg_input_free),
                                      .names = names,
                                      .columns = spec->columns,
                                      .text = &spec->text,
                                      .pool = session->pool,
                                      .cancel = session->cancel};
    if (!find_files(source, &spec->place.location, session, error)) {
        g_prefix_error(error, "cannot read the source: ");
        return NULL;
    }
    share_out(source);
    source->reader = spec->place.format->open_reader(&source->request, error);
    return source->reader ? g_steal_pointer(&source) : NULL;
}

gboolean lg_source_fail_at(const LgSource *source, const LgReject *reject, GError **error) {
    const LgInput *input = source->request.inputs->pdata[lg_origin_input(reject->origin)];
    return lg_fail(error, LG_ERROR_DATA, "%s:%" G_GUINT64_FORMAT ": %s", input->path, lg_origin_line(reject->origin),
                   reject->message);
}

void lg_source_free(LgSource *source) {
    if (source->reader)
        source->reader->ops->free(source->reader);
    g_ptr_array_unref(source->request.inputs);
    g_free(source);
}
