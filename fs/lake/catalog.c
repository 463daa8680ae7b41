#include "fs/lake/catalog.h"

#include <string.h>

enum {
    NAME_COST = 400,        /* Bytes, roughly, for a name with its object. */
    NAMES_PER_REQUEST = 250 /* Listing this many names takes about as long as asking for one. */
};
#define FOLDER_MEMORY G_TIME_SPAN_MINUTE

typedef struct {
    GHashTable *names; /* Name to LgAnswer. */
    LgAnswer listing;  /* Times of the last whole listing, if there has been one. */
    int64_t used, forgotten;
    unsigned n_listed, misses; /* Names in that listing, and requests for single names since. */
    unsigned requests;         /* Under way. They pin the folder and its names. */
} Folder;

struct LgCatalog {
    LgChannel *channel;
    GMutex lock;
    GHashTable *folders; /* Path to Folder. */
    int64_t swept;
    size_t bytes; /* This catalog's part of `names_bytes`: exact after a sweep, and too high until the next. */
};

const char *lg_path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static char *parent_of(const char *path) {
    return g_strndup(path, MAX(lg_path_name(path) - path, 1) - 1);
}

void lg_answer_clear(LgAnswer *answer) {
    g_clear_pointer(&answer->object, lg_object_unref);
}

static LgAnswer copy_answer(LgAnswer answer) {
    answer.object = answer.object ? lg_object_ref(answer.object) : NULL;
    return answer;
}

static void free_answer(void *answer) {
    lg_answer_clear(answer);
    g_free(answer);
}

static void free_folder(void *folder) {
    g_hash_table_unref(((Folder *)folder)->names);
    g_free(folder);
}

static void charge(LgCatalog *catalog, size_t bytes) {
    catalog->bytes += bytes;
    catalog->channel->resources->names_bytes += bytes;
}

static gboolean expired_by(void *name, void *answer, void *time) {
    return ((LgAnswer *)answer)->expires <= *(int64_t *)time;
}

static gboolean asked_before(void *name, void *answer, void *time) {
    return ((LgAnswer *)answer)->asked < *(int64_t *)time;
}

/* Drops expired names. Past the budget it drops fresh ones too, but for the folders in use. */
static void sweep(LgCatalog *catalog, int64_t now) {
    LgResources *resources = catalog->channel->resources;
    if (now - catalog->swept < G_TIME_SPAN_SECOND)
        return;
    bool full = resources->names_bytes > resources->names_limit;
    resources->names_bytes -= catalog->bytes;
    catalog->bytes = 0;

    GHashTableIter at;
    Folder *folder;
    for (g_hash_table_iter_init(&at, catalog->folders); g_hash_table_iter_next(&at, NULL, (void **)&folder);) {
        bool idle = folder->used < (full ? catalog->swept : now - resources->freshness - FOLDER_MEMORY);
        if (!folder->requests && idle) {
            g_hash_table_iter_remove(&at);
            continue;
        }
        if (!folder->requests && folder->listing.expires <= now)
            g_hash_table_foreach_remove(folder->names, expired_by, &now);
        charge(catalog, (g_hash_table_size(folder->names) + 1) * (size_t)NAME_COST);
    }
    catalog->swept = now;
}

static Folder *use_folder(LgCatalog *catalog, const char *path) {
    int64_t now = g_get_monotonic_time();
    sweep(catalog, now);
    Folder *folder = g_hash_table_lookup(catalog->folders, path);
    if (!folder) {
        folder = g_new0(Folder, 1);
        folder->names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_answer);
        g_hash_table_insert(catalog->folders, g_strdup(path), folder);
    }
    folder->used = now;
    return folder;
}

/* An answer that has just come, to a request made at `asked`. */
static LgAnswer answered(LgCatalog *catalog, const Folder *folder, int64_t asked) {
    int64_t expires = g_get_monotonic_time() + catalog->channel->resources->freshness;
    return (LgAnswer){.asked = asked, .expires = asked < folder->forgotten ? 0 : expires};
}

/* Keeps `answer` unless a later one is known, and gives the one that stands. */
static const LgAnswer *learn(LgCatalog *catalog, Folder *folder, const char *name, LgAnswer answer) {
    LgAnswer *known = g_hash_table_lookup(folder->names, name);
    if (known && known->asked > answer.asked)
        return known;
    if (known) {
        lg_answer_clear(known);
    } else {
        g_hash_table_insert(folder->names, g_strdup(name), known = g_new(LgAnswer, 1));
        charge(catalog, NAME_COST);
    }
    *known = copy_answer(answer);
    return known;
}

static bool recall(const Folder *folder, const char *name, LgAnswer *answer) {
    const LgAnswer *known = g_hash_table_lookup(folder->names, name);
    if (!known)
        known = &folder->listing;
    if (known->expires <= g_get_monotonic_time())
        return false;
    *answer = copy_answer(*known);
    return true;
}

static int64_t begin_request(LgCatalog *catalog, Folder *folder) {
    catalog->channel->resources->cache_misses++;
    folder->requests++;
    g_mutex_unlock(&catalog->lock);
    return g_get_monotonic_time();
}

static void end_request(LgCatalog *catalog, Folder *folder) {
    g_mutex_lock(&catalog->lock);
    folder->requests--;
}

static gboolean collect(GPtrArray *page, void *objects) {
    for (guint i = 0; i < page->len; i++)
        g_ptr_array_add(objects, lg_object_ref(page->pdata[i]));
    return TRUE;
}

static gboolean ask_for_listing(LgCatalog *catalog, Folder *folder, const char *path, GCancellable *cancel,
                                GError **error) {
    g_autoptr(GPtrArray) objects = g_ptr_array_new_with_free_func((GDestroyNotify)lg_object_unref);
    folder->misses = 0;
    int64_t asked = begin_request(catalog, folder);
    gboolean listed = lg_store_list(catalog->channel->store, path, FALSE, collect, objects, cancel, error);
    end_request(catalog, folder);
    if (!listed || asked < folder->listing.asked)
        return listed;

    LgAnswer answer = folder->listing = answered(catalog, folder, asked);
    folder->n_listed = objects->len;
    for (guint i = 0; i < objects->len; i++) {
        answer.object = objects->pdata[i];
        learn(catalog, folder, lg_path_name(answer.object->path), answer);
    }
    g_hash_table_foreach_remove(folder->names, asked_before, &asked);
    return TRUE;
}

static gboolean ask_for_name(LgCatalog *catalog, Folder *folder, const char *path, LgAnswer *answer,
                             GCancellable *cancel, GError **error) {
    g_autoptr(GError) failure = NULL;
    int64_t asked = begin_request(catalog, folder);
    g_autoptr(LgObject) object = lg_store_stat(catalog->channel->store, path, cancel, &failure);
    end_request(catalog, folder);
    if (!object && !lg_error_is(failure, LG_ERROR_NOT_FOUND)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return FALSE;
    }
    LgAnswer fresh = answered(catalog, folder, asked);
    fresh.object = object;
    *answer = copy_answer(*learn(catalog, folder, lg_path_name(path), fresh));
    return TRUE;
}

/* `ls -l` and `cp -r` outlast a listing. Once single names have cost as much as a new one would, get a new one. */
static bool worth_listing_again(LgCatalog *catalog, Folder *folder) {
    return folder->listing.asked && catalog->channel->resources->freshness &&
           ++folder->misses > 2 + folder->n_listed / NAMES_PER_REQUEST;
}

gboolean lg_catalog_find(LgCatalog *catalog, const char *path, LgAsk ask, LgAnswer *answer, GCancellable *cancel,
                         GError **error) {
    g_autofree char *parent = parent_of(path);
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&catalog->lock);
    Folder *folder = use_folder(catalog, parent);
    if (ask != LG_ASK_ALWAYS && recall(folder, lg_path_name(path), answer)) {
        catalog->channel->resources->cache_hits++;
        return TRUE;
    }
    if (ask == LG_ASK_NEVER)
        return lg_fail(error, LG_ERROR_STALE, "%s: its listing has expired", path);

    if (ask == LG_ASK_IF_UNKNOWN && worth_listing_again(catalog, folder)) {
        g_autoptr(GError) failure = NULL;
        if (ask_for_listing(catalog, folder, parent, cancel, &failure) && recall(folder, lg_path_name(path), answer))
            return TRUE;
        if (lg_error_is(failure, LG_ERROR_UNAVAILABLE)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return FALSE;
        }
    }
    return ask_for_name(catalog, folder, path, answer, cancel, error);
}

GPtrArray *lg_catalog_list(LgCatalog *catalog, const char *path, GCancellable *cancel, GError **error) {
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&catalog->lock);
    Folder *folder = use_folder(catalog, path);
    if (folder->listing.expires > g_get_monotonic_time())
        catalog->channel->resources->cache_hits++;
    else if (!ask_for_listing(catalog, folder, path, cancel, error))
        return NULL;

    GPtrArray *objects = g_ptr_array_new_with_free_func((GDestroyNotify)lg_object_unref);
    GHashTableIter at;
    const LgAnswer *answer;
    for (g_hash_table_iter_init(&at, folder->names); g_hash_table_iter_next(&at, NULL, (void **)&answer);)
        if (answer->object)
            g_ptr_array_add(objects, lg_object_ref(answer->object));
    return objects;
}

void lg_catalog_record(LgCatalog *catalog, const char *path, const LgObject *object) {
    g_autofree char *parent = parent_of(path);
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&catalog->lock);
    Folder *folder = use_folder(catalog, parent);
    LgAnswer answer = answered(catalog, folder, g_get_monotonic_time());
    answer.object = (LgObject *)object;
    learn(catalog, folder, lg_path_name(path), answer);
}

void lg_catalog_record_empty(LgCatalog *catalog, const char *path) {
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&catalog->lock);
    Folder *folder = use_folder(catalog, path);
    g_hash_table_remove_all(folder->names);
    folder->listing = answered(catalog, folder, g_get_monotonic_time());
    folder->n_listed = 0;
}

bool lg_path_is_within(const char *path, const char *folder) {
    size_t length = strlen(folder);
    return !length || (strncmp(path, folder, length) == 0 && (!path[length] || path[length] == '/'));
}

static void expire(void *name, void *answer, void *unused) {
    ((LgAnswer *)answer)->expires = 0;
}

void lg_catalog_forget(LgCatalog *catalog, const char *path) {
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&catalog->lock);
    GHashTableIter at;
    const char *key;
    Folder *folder;
    for (g_hash_table_iter_init(&at, catalog->folders); g_hash_table_iter_next(&at, (void **)&key, (void **)&folder);) {
        if (!lg_path_is_within(key, path) && !lg_path_is_within(path, key))
            continue;
        folder->forgotten = g_get_monotonic_time();
        folder->listing.expires = 0;
        g_hash_table_foreach(folder->names, expire, NULL);
    }
}

LgCatalog *lg_catalog_new(LgChannel *channel) {
    LgCatalog *catalog = g_new0(LgCatalog, 1);
    catalog->channel = channel;
    catalog->folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_folder);
    g_mutex_init(&catalog->lock);
    return catalog;
}

void lg_catalog_free(LgCatalog *catalog) {
    g_hash_table_unref(catalog->folders);
    g_mutex_clear(&catalog->lock);
    g_free(catalog);
}
