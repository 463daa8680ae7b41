#include "tools/lakesim/walk.h"

#include "tools/lakesim/onelake.h"
#include "tools/lakesim/stage.h"

#include <sys/stat.h>

/* Makes every token hold characters that a client has to escape. */
#define TOKEN_MARK "+/="
#define EMPTY_PAGE_MARK "=/+" /* In its place, on the token of an empty page. */
#define CACHED_FROM 1000
#define CACHED_DIRECTORIES 32

/* A directory's sorted names. Large ones are kept, or paging through them would be quadratic. */
typedef struct {
    GPtrArray *names;
    struct timespec changed;
    bool settled; /* Read so long after `changed` that any later change must move it. */
} Snapshot;

static GMutex cache_lock;
static GHashTable *cache;

static void free_snapshot(gpointer snapshot) {
    g_ptr_array_unref(((Snapshot *)snapshot)->names);
    g_free(snapshot);
}

static int compare_names(gconstpointer left, gconstpointer right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static GPtrArray *read_names(const char *directory) {
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (g_utf8_validate(name, -1, NULL))
            g_ptr_array_add(names, g_strdup(name));
    if (sim_switch(SIM_STAGED_NAMES_LISTED)) {
        sim_store_lock();
        sim_stage_add_names(directory, names);
        sim_store_unlock();
    }
    g_ptr_array_sort(names, compare_names);
    return names;
}

/* A listing that is `resuming` here may miss what was created since it began, so it takes any snapshot. */
static GPtrArray *sorted_names(const char *directory, bool resuming) {
    struct stat status = {0};
    stat(directory, &status);
    struct timespec changed = status.st_ctim;
    bool settled =
        g_get_real_time() - (changed.tv_sec * G_USEC_PER_SEC + changed.tv_nsec / 1000) > 20 * G_TIME_SPAN_MILLISECOND;

    g_mutex_lock(&cache_lock);
    if (!cache)
        cache = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_snapshot);
    Snapshot *kept = g_hash_table_lookup(cache, directory);
    bool usable = kept && !sim_switch(SIM_STAGED_NAMES_LISTED) &&
                  (resuming || (kept->settled && kept->changed.tv_sec == changed.tv_sec &&
                                kept->changed.tv_nsec == changed.tv_nsec));
    GPtrArray *names = usable ? g_ptr_array_ref(kept->names) : NULL;
    if (!usable)
        g_hash_table_remove(cache, directory);
    g_mutex_unlock(&cache_lock);
    if (names)
        return names;

    names = read_names(directory);
    if (names->len >= CACHED_FROM) {
        Snapshot snapshot = {g_ptr_array_ref(names), changed, settled};
        g_mutex_lock(&cache_lock);
        if (g_hash_table_size(cache) >= CACHED_DIRECTORIES)
            g_hash_table_remove_all(cache);
        g_hash_table_insert(cache, g_strdup(directory), g_memdup2(&snapshot, sizeof snapshot));
        g_mutex_unlock(&cache_lock);
    }
    return names;
}

static guint first_at_least(const GPtrArray *names, const char *bound) {
    guint low = 0, high = names->len;
    while (low < high) {
        guint middle = (low + high) / 2;
        if (strcmp(names->pdata[middle], bound) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

typedef struct {
    SimRequest *request;
    const SimWalk *walk;
    bool resuming;
    uint64_t room;
    char *next; /* The first path that did not fit. */
} Page;

static bool load_entry(const char *path, SimNode *node) {
    sim_store_lock(); /* Or a flush under way would show half done. */
    SimFault fault = sim_store_stat(path, node);
    if (!fault && !node->exists && sim_switch(SIM_STAGED_NAMES_LISTED) && sim_stage_find(path, NULL)) {
        int64_t now = g_get_real_time() * 1000;
        *node = (SimNode){.exists = true,
                          .created = now,
                          .modified = now,
                          .etag = "0x800000000000000",
                          .attributes = sim_attributes_new()};
    }
    sim_store_unlock();
    return !fault && node->exists;
}

/* `from` is the segments of the first path wanted, relative to `directory`, or NULL. */
static void fill(Page *page, const char *directory, const char *prefix, char *const *from) {
    const char *first = from && from[0] ? from[0] : "";
    g_autoptr(GPtrArray) names = sorted_names(directory, page->resuming && *first);
    bool at_root = g_str_equal(directory, ".");
    for (guint i = first_at_least(names, strcmp(first, prefix) > 0 ? first : prefix); i < names->len && !page->next;
         i++) {
        const char *name = names->pdata[i];
        if (!g_str_has_prefix(name, prefix))
            break;
        g_autofree char *path = g_strconcat(directory, "/", name, NULL);
        g_auto(SimNode) node = {0};
        if (sim_onelake_hides(path) || !load_entry(path, &node) || (at_root && (name[0] == '.' || !node.is_directory)))
            continue;
        bool starts_inside = *first && g_str_equal(name, first) && from[1];
        if (!starts_inside) {
            if (page->room-- == 0) {
                page->next = g_steal_pointer(&path);
                return;
            }
            page->walk->show(page->request, path, &node);
        }
        if (node.is_directory && page->walk->recursive && !sim_is_shortcut(path, &node))
            fill(page, path, "", starts_inside ? from + 1 : NULL);
    }
}

static char *make_token(const char *mark, const char *from) {
    g_autofree char *encoded = g_base64_encode((const guchar *)from, strlen(from));
    return g_strconcat(mark, encoded, NULL);
}

SimFault sim_walk(SimRequest *request, const SimWalk *walk, char **token) {
    Page page = {request, walk, .room = UINT32_MAX};
    const char *size = sim_parameter(request, walk->size_parameter);
    if (size && !g_ascii_string_to_unsigned(size, 10, 1, UINT32_MAX, &page.room, NULL))
        return SIM_BAD_PARAMETER;
    page.room = MIN(page.room, (uint64_t)sim_switch(SIM_PAGE_SIZE));

    const char *given = sim_parameter(request, walk->token_parameter);
    page.resuming = given && *given;
    bool after_empty_page = page.resuming && g_str_has_prefix(given, EMPTY_PAGE_MARK);
    g_autofree char *resume_at = NULL;
    if (page.resuming && (!(after_empty_page || g_str_has_prefix(given, TOKEN_MARK)) ||
                          !(resume_at = sim_base64_text(given + strlen(TOKEN_MARK)))))
        return SIM_BAD_PARAMETER;
    const char *from = resume_at ? resume_at : walk->from;
    if (sim_switch(SIM_EMPTY_PAGES) && !after_empty_page) {
        *token = make_token(EMPTY_PAGE_MARK, from ? from : "");
        return SIM_OK;
    }
    g_auto(GStrv) segments = from ? g_strsplit(from, "/", -1) : NULL;

    fill(&page, walk->directory, walk->prefix ? walk->prefix : "", segments);
    if (page.next) {
        *token = make_token(TOKEN_MARK, page.next + strlen(walk->directory) + 1);
        g_free(page.next);
    }
    return SIM_OK;
}
