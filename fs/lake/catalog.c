#include "fs/lake/catalog.h"

#include <string.h>

enum {
    FOLDER_COST = 500,
    NAME_COST = 100,
    OBJECT_COST = 160,    /* Bytes, roughly, beside the text of names and paths. */
    TIME_PER_ENTRY = 500, /* Microseconds in which a program may look at one entry of a slow listing. */
};

/* What is owed to one thread in one folder. */
typedef struct {
    int64_t ends;    /* Unless the thread comes back before. */
    int64_t limit;   /* Of its use of a slow listing. */
    GError *failure; /* For its retry. */
} Visit;

typedef struct {
    GList use;
    LgCatalog *catalog;
    char *path;
    GHashTable *names;  /* Name to LgAnswer. */
    GHashTable *visits; /* Thread to Visit. */
    LgAnswer listing;   /* Times of the last whole listing, if there has been one. */
    int64_t used, forgotten;
    int64_t changed;            /* When this mount last recorded a change in it. */
    size_t bytes, listed_bytes; /* Now, and just after that listing. */
    unsigned n_listed, misses;  /* Names in that listing, and requests for single names since. */
    unsigned requests;          /* Under way. They pin the folder and its names. */
} Folder;

struct LgCatalog {
    LgChannel *channel;
    LgResources *resources;
    GHashTable *folders; /* Path to Folder. All catalogs share one lock, so that any can make room in another. */
    int64_t lost; /* The latest change of which no folder may hold a record. A survey asked for before it is void. */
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

static void free_visit(void *visit) {
    g_clear_error(&((Visit *)visit)->failure);
    g_free(visit);
}

static void charge(Folder *folder, size_t added, size_t removed) {
    folder->bytes += added - removed;
    folder->catalog->resources->names_bytes += added - removed;
}

static size_t cost_of(const char *name, const LgAnswer *answer) {
    return NAME_COST + strlen(name) + (answer->object ? OBJECT_COST + strlen(answer->object->path) : 0);
}

static void free_folder(void *data) {
    Folder *folder = data;
    folder->catalog->lost = MAX(folder->catalog->lost, folder->changed);
    charge(folder, 0, folder->bytes);
    g_queue_unlink(&folder->catalog->resources->folders, &folder->use);
    g_hash_table_unref(folder->names);
    g_hash_table_unref(folder->visits);
    g_free(folder->path);
    g_free(folder);
}

static void drop_names_before(Folder *folder, int64_t time) {
    GHashTableIter at;
    const char *name;
    const LgAnswer *answer;
    for (g_hash_table_iter_init(&at, folder->names); g_hash_table_iter_next(&at, (void **)&name, (void **)&answer);)
        if (answer->asked < time) {
            charge(folder, 0, cost_of(name, answer));
            g_hash_table_iter_remove(&at);
        }
}

/* Drops the least recently used folders until the rest fit. A huge one in use stays, or each step through it would
 * need a request. */
static void make_room(LgResources *resources, const Folder *current) {
    int64_t lately = g_get_monotonic_time() - G_TIME_SPAN_SECOND;
    for (GList *link = resources->folders.head; link && resources->names_bytes > resources->names_limit;) {
        Folder *folder = link->data;
        link = link->next;
        bool huge = folder->listed_bytes > resources->names_limit / 2;
        if (folder != current && !folder->requests && !(huge && folder->used > lately))
            g_hash_table_remove(folder->catalog->folders, folder->path);
    }
}

static Folder *add_folder(LgCatalog *catalog, const char *path) {
    Folder *folder = g_new(Folder, 1);
    *folder = (Folder){.use.data = folder,
                       .catalog = catalog,
                       .path = g_strdup(path),
                       .names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_answer),
                       .visits = g_hash_table_new_full(NULL, NULL, NULL, free_visit)};
    g_hash_table_insert(catalog->folders, folder->path, folder);
    charge(folder, FOLDER_COST + strlen(path), 0);
    return folder;
}

static Folder *use_folder(LgCatalog *catalog, const char *path) {
    LgResources *resources = catalog->resources;
    Folder *folder = g_hash_table_lookup(catalog->folders, path);
    if (folder)
        g_queue_unlink(&resources->folders, &folder->use);
    else
        folder = add_folder(catalog, path);
    g_queue_push_tail_link(&resources->folders, &folder->use);
    folder->used = g_get_monotonic_time();

    /* Single names must not pile up in a folder that is always in use. */
    if (!folder->requests && folder->bytes > folder->listed_bytes + resources->names_limit) {
        drop_names_before(folder, INT64_MAX);
        catalog->lost = MAX(catalog->lost, folder->changed);
        folder->listing = (LgAnswer){0};
        folder->listed_bytes = 0;
    }
    make_room(resources, folder);
    return folder;
}

/* An answer to a request made at `asked`. It ages from then, because the store may have changed at any time since. */
static LgAnswer answered(const Folder *folder, int64_t asked) {
    return (LgAnswer){.asked = asked,
                      .expires = asked < folder->forgotten ? 0 : asked + folder->catalog->resources->freshness};
}

/* Keeps `answer` unless a later one is known, and gives the one that stands. */
static const LgAnswer *learn(Folder *folder, const char *name, LgAnswer answer) {
    LgAnswer *known = g_hash_table_lookup(folder->names, name);
    const LgAnswer *standing = known ? known : &folder->listing;
    if (standing->asked > answer.asked)
        return standing;
    charge(folder, cost_of(name, &answer), known ? cost_of(name, known) : 0);
    if (known)
        lg_answer_clear(known);
    else
        g_hash_table_insert(folder->names, g_strdup(name), known = g_new(LgAnswer, 1));
    *known = copy_answer(answer);
    return known;
}

static gboolean has_ended(void *thread, void *visit, void *now) {
    return ((Visit *)visit)->ends <= *(int64_t *)now;
}

static void begin_visit(Folder *folder, LgAsker asker, Visit visit) {
    int64_t now = g_get_monotonic_time();
    g_hash_table_foreach_remove(folder->visits, has_ended, &now);
    g_hash_table_insert(folder->visits, GINT_TO_POINTER(asker.thread), g_memdup2(&visit, sizeof visit));
}

static Visit *find_visit(const Folder *folder, LgAsker asker) {
    Visit *visit = asker.thread ? g_hash_table_lookup(folder->visits, GINT_TO_POINTER(asker.thread)) : NULL;
    return visit && visit->ends > g_get_monotonic_time() ? visit : NULL;
}

static bool recall(const Folder *folder, LgAsker asker, const char *name, LgAnswer *answer) {
    const LgAnswer *known = g_hash_table_lookup(folder->names, name);
    if (!known)
        known = &folder->listing;
    int64_t now = g_get_monotonic_time();
    Visit *visit = find_visit(folder, asker);
    bool walking = visit && !visit->failure && known->object && known->expires;
    if (walking)
        visit->ends = MIN(now + folder->catalog->resources->freshness, visit->limit);
    else if (known->expires <= now)
        return false;
    *answer = copy_answer(*known);
    return true;
}

static int64_t begin_request(Folder *folder) {
    LG_COUNT(folder->catalog->channel, cache_misses, 1);
    folder->requests++;
    g_mutex_unlock(&folder->catalog->resources->names_lock);
    return g_get_monotonic_time();
}

static void end_request(Folder *folder) {
    g_mutex_lock(&folder->catalog->resources->names_lock);
    folder->requests--;
    folder->used = g_get_monotonic_time();
}

typedef struct {
    Folder *folder;
    int64_t asked;
} Listing;

static void learn_objects(Folder *folder, const GPtrArray *objects, int64_t asked) {
    LgAnswer answer = answered(folder, asked);
    for (guint i = 0; i < objects->len; i++) {
        answer.object = objects->pdata[i];
        learn(folder, lg_path_name(answer.object->path), answer);
    }
    make_room(folder->catalog->resources, folder);
}

/* Page by page, so that listing a folder again, or many times at once, takes no more memory. */
static gboolean learn_page(GPtrArray *page, void *data) {
    const Listing *listing = data;
    LgResources *resources = listing->folder->catalog->resources;
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&resources->names_lock);
    learn_objects(listing->folder, page, listing->asked);
    return TRUE;
}

/* Every name that the folder held at `asked` has been learnt, so there are no others. */
static void complete(Folder *folder, int64_t asked) {
    if (asked < folder->listing.asked)
        return;
    drop_names_before(folder, asked);
    folder->listing = answered(folder, asked);
    folder->n_listed = g_hash_table_size(folder->names);
    folder->listed_bytes = folder->bytes;
}

static gboolean ask_for_listing(Folder *folder, LgAsker asker, GCancellable *cancel, GError **error) {
    folder->misses = 0;
    Listing listing = {folder, begin_request(folder)};
    gboolean listed =
        lg_store_list(folder->catalog->channel->store, folder->path, FALSE, learn_page, &listing, cancel, error);
    end_request(folder);
    if (!listed)
        return FALSE;
    complete(folder, listing.asked);

    GTimeSpan freshness = folder->catalog->resources->freshness;
    int64_t ends = folder->used + freshness;
    if (folder->used - listing.asked > freshness / 2)
        begin_visit(folder, asker, (Visit){.ends = ends, .limit = ends + (int64_t)folder->n_listed * TIME_PER_ENTRY});
    else
        g_hash_table_remove(folder->visits, GINT_TO_POINTER(asker.thread));
    return TRUE;
}

static gboolean ask_for_name(Folder *folder, const char *path, LgAnswer *answer, GCancellable *cancel, GError **error) {
    g_autoptr(GError) failure = NULL;
    int64_t asked = begin_request(folder);
    g_autoptr(LgObject) object = lg_store_stat(folder->catalog->channel->store, path, cancel, &failure);
    end_request(folder);
    if (!object && !lg_error_is(failure, LG_ERROR_NOT_FOUND)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return FALSE;
    }
    LgAnswer fresh = answered(folder, asked);
    fresh.object = object;
    *answer = copy_answer(*learn(folder, lg_path_name(path), fresh));
    return TRUE;
}

/* `ls -l` and `cp -r` outlast a listing. Once single names have cost as much as a new one would, get a new one.
 * A folder that this mount is filling will be asked about many more. */
static bool worth_listing_again(Folder *folder) {
    unsigned doubt = folder->changed > folder->listing.asked ? 0 : 2;
    return folder->listing.asked && folder->catalog->resources->freshness &&
           ++folder->misses > doubt + folder->n_listed / LG_NAMES_PER_REQUEST;
}

static gboolean ask_store(Folder *folder, LgAsker asker, const char *path, LgAsk ask, LgAnswer *answer,
                          GCancellable *cancel, GError **error) {
    if (ask == LG_ASK_IF_UNKNOWN && worth_listing_again(folder)) {
        g_autoptr(GError) failure = NULL;
        if (ask_for_listing(folder, asker, cancel, &failure) && recall(folder, asker, lg_path_name(path), answer))
            return TRUE;
        if (lg_error_is(failure, LG_ERROR_UNAVAILABLE)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return FALSE;
        }
    }
    return ask_for_name(folder, path, answer, cancel, error);
}

gboolean lg_catalog_find_for(LgCatalog *catalog, LgAsker asker, const char *path, LgAsk ask, LgAnswer *answer,
                             GCancellable *cancel, GError **error) {
    g_autofree char *parent = parent_of(path);
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&catalog->resources->names_lock);
    Folder *folder = use_folder(catalog, parent);
    if (ask != LG_ASK_ALWAYS && recall(folder, asker, lg_path_name(path), answer)) {
        LG_COUNT(catalog->channel, cache_hits, 1);
        return TRUE;
    }
    if (ask == LG_ASK_NEVER)
        return lg_fail(error, LG_ERROR_STALE, "%s: its listing has expired", path);

    Visit *visit = find_visit(folder, asker);
    if (visit && visit->failure) {
        visit->ends = 0;
        g_propagate_error(error, g_steal_pointer(&visit->failure));
        return FALSE;
    }
    GError *failure = NULL;
    if (ask_store(folder, asker, path, ask, answer, cancel, &failure))
        return TRUE;
    if (asker.retries && lg_error_is(failure, LG_ERROR_UNAVAILABLE))
        begin_visit(folder, asker, (Visit){.ends = folder->used + LG_KERNEL_RETRY, .failure = g_error_copy(failure)});
    g_propagate_error(error, failure);
    return FALSE;
}

gboolean lg_catalog_find(LgCatalog *catalog, const char *path, LgAsk ask, LgAnswer *answer, GCancellable *cancel,
                         GError **error) {
    return lg_catalog_find_for(catalog, (LgAsker){0}, path, ask, answer, cancel, error);
}

static GPtrArray *objects_of(const Folder *folder) {
    GPtrArray *objects = g_ptr_array_new_with_free_func((GDestroyNotify)lg_object_unref);
    GHashTableIter at;
    const LgAnswer *answer;
    for (g_hash_table_iter_init(&at, folder->names); g_hash_table_iter_next(&at, NULL, (void **)&answer);)
        if (answer->object)
            g_ptr_array_add(objects, lg_object_ref(answer->object));
    return objects;
}

/* Only while half is left, so that there is time to look at the entries too. */
static bool has_listing(const Folder *folder) {
    return folder->listing.expires - folder->catalog->resources->freshness / 2 > g_get_monotonic_time();
}

GPtrArray *lg_catalog_list(LgCatalog *catalog, LgAsker asker, const char *path, GCancellable *cancel, GError **error) {
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&catalog->resources->names_lock);
    Folder *folder = use_folder(catalog, path);
    if (has_listing(folder))
        LG_COUNT(catalog->channel, cache_hits, 1);
    else if (!ask_for_listing(folder, asker, cancel, error))
        return NULL;
    return objects_of(folder);
}

bool lg_catalog_has_listing(LgCatalog *catalog, const char *path) {
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&catalog->resources->names_lock);
    const Folder *folder = g_hash_table_lookup(catalog->folders, path);
    return folder && has_listing(folder);
}

GPtrArray *lg_catalog_peek(LgCatalog *catalog, const char *path) {
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&catalog->resources->names_lock);
    const Folder *folder = g_hash_table_lookup(catalog->folders, path);
    return folder && folder->listing.asked ? objects_of(folder) : NULL;
}

void lg_catalog_renew(LgCatalog *catalog, const LgObject *version, int64_t asked) {
    g_autofree char *parent = parent_of(version->path);
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&catalog->resources->names_lock);
    Folder *folder = g_hash_table_lookup(catalog->folders, parent);
    const LgAnswer *known = folder ? g_hash_table_lookup(folder->names, lg_path_name(version->path)) : NULL;
    if (!known || !known->object || g_strcmp0(known->object->etag, version->etag) != 0)
        return;
    g_auto(LgAnswer) answer = answered(folder, asked);
    answer.object = lg_object_ref(known->object);
    learn(folder, lg_path_name(version->path), answer);
}

static void learn_folder(LgCatalog *catalog, const char *path, const GPtrArray *objects, int64_t asked) {
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&catalog->resources->names_lock);
    Folder *folder = use_folder(catalog, path);
    if (asked <= catalog->lost)
        return;
    learn_objects(folder, objects, asked);
    complete(folder, asked);
}

GHashTable *lg_catalog_survey(LgCatalog *catalog, const char *path, bool deep, size_t limit, int64_t asked,
                              GCancellable *cancel, GError **error) {
    GHashTable *folders = lg_store_survey(catalog->channel->store, path, deep, limit, cancel, error);
    if (!folders)
        return NULL;
    GHashTableIter at;
    const GPtrArray *objects;
    for (g_hash_table_iter_init(&at, folders); g_hash_table_iter_next(&at, (void **)&path, (void **)&objects);)
        if (objects)
            learn_folder(catalog, path, objects, asked);
    return folders;
}

void lg_catalog_record(LgCatalog *catalog, const char *path, const LgObject *object) {
    g_autofree char *parent = parent_of(path);
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&catalog->resources->names_lock);
    Folder *folder = use_folder(catalog, parent);
    folder->changed = g_get_monotonic_time();
    LgAnswer answer = answered(folder, folder->changed);
    answer.object = (LgObject *)object;
    learn(folder, lg_path_name(path), answer);
}

void lg_catalog_record_empty(LgCatalog *catalog, const char *path) {
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&catalog->resources->names_lock);
    Folder *folder = use_folder(catalog, path);
    folder->changed = g_get_monotonic_time();
    complete(folder, folder->changed);
}

bool lg_path_is_within(const char *path, const char *folder) {
    size_t length = strlen(folder);
    return !length || (strncmp(path, folder, length) == 0 && (!path[length] || path[length] == '/'));
}

static void expire(void *name, void *answer, void *unused) {
    ((LgAnswer *)answer)->expires = 0;
}

void lg_catalog_forget(LgCatalog *catalog, const char *path) {
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&catalog->resources->names_lock);
    catalog->lost = g_get_monotonic_time();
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
    catalog->resources = channel->resources;
    catalog->folders = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_folder);
    return catalog;
}

void lg_catalog_free(LgCatalog *catalog) {
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&catalog->resources->names_lock);
    g_hash_table_unref(catalog->folders);
    g_free(catalog);
}
