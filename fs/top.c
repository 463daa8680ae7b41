#include "fs/top.h"

typedef struct {
    LgVolume volume;
    GPtrArray *names, *volumes;
    int64_t mtime;
} Top;

void lg_top_add(LgVolume *top, const char *name, LgVolume *volume) {
    g_ptr_array_add(((Top *)top)->names, g_strdup(name));
    g_ptr_array_add(((Top *)top)->volumes, volume);
}

LgVolume *lg_top_find(LgVolume *top, const char *name) {
    guint index;
    if (!g_ptr_array_find_with_equal_func(((Top *)top)->names, name, g_str_equal, &index))
        return NULL;
    return ((Top *)top)->volumes->pdata[index];
}

static LgNode *lookup(LgNode *parent, const char *name, LgStat *stat, const LgCall *call, GError **error) {
    LgVolume *volume = lg_top_find(parent->volume, name);
    if (!volume) {
        g_set_error(error, LG_ERROR, LG_ERROR_NOT_FOUND, "%s: no such connection", name);
        return NULL;
    }
    return volume->ops->stat(volume->root, stat, call, error) ? lg_node_ref(volume->root) : NULL;
}

static gboolean stat_top(LgNode *node, LgStat *stat, const LgCall *call, GError **error) {
    *stat = (LgStat){.mode = S_IFDIR | 0555, .mtime = ((Top *)node->volume)->mtime, .valid = G_TIME_SPAN_DAY};
    return TRUE;
}

static gboolean list(LgNode *folder, GPtrArray *entries, const LgCall *call, GError **error) {
    const GPtrArray *names = ((Top *)folder->volume)->names;
    for (guint i = 0; i < names->len; i++)
        lg_entries_add(entries, names->pdata[i], S_IFDIR);
    return TRUE;
}

static gboolean drain(LgVolume *top, GError **error) {
    const GPtrArray *volumes = ((Top *)top)->volumes;
    g_autoptr(GString) failures = g_string_new(NULL);
    for (guint i = 0; i < volumes->len; i++) {
        LgVolume *volume = volumes->pdata[i];
        g_autoptr(GError) failure = NULL;
        if (volume->ops->drain && !volume->ops->drain(volume, &failure))
            g_string_append_printf(failures, "%s%s", failures->len ? "\n" : "", failure->message);
    }
    return !failures->len || lg_fail(error, LG_ERROR_FAILED, "%s", failures->str);
}

static gboolean sync_folder(LgNode *folder, const LgCall *call, GError **error) {
    const GPtrArray *volumes = ((Top *)folder->volume)->volumes;
    for (guint i = 0; i < volumes->len; i++) {
        LgVolume *volume = volumes->pdata[i];
        if (volume->ops->sync_folder && !volume->ops->sync_folder(volume->root, call, error))
            return FALSE;
    }
    return TRUE;
}

static void free_top(LgVolume *volume) {
    Top *top = (Top *)volume;
    for (guint i = top->volumes->len; i-- > 0;)
        lg_volume_free(top->volumes->pdata[i]);
    g_ptr_array_unref(top->volumes);
    g_ptr_array_unref(top->names);
    g_free(top);
}

LgVolume *lg_top_new(void) {
    static const LgVolumeOps ops = {
        .lookup = lookup, .stat = stat_top, .list = list, .sync_folder = sync_folder, .drain = drain, .free = free_top};
    Top *top = g_new(Top, 1);
    *top = (Top){.volume.ops = &ops,
                 .names = g_ptr_array_new_with_free_func(g_free),
                 .volumes = g_ptr_array_new(),
                 .mtime = g_get_real_time() * 1000};
    top->volume.root = lg_node_new_root(&top->volume);
    return &top->volume;
}
