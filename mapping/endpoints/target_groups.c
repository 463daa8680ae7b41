#include "mapping/endpoints/target_groups.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "common/log.h"
#include "common/units.h"

#define WRITTEN_AT_ONCE LG_MIB
/* Past this, touching fresh memory costs more than a write to the page cache. */
#define MOST_HELD (128 * LG_MIB)
enum { SHARE_OF_BUDGET = 4 };

static void group_free(gpointer data) {
    LgGroup *group = data;
    g_bytes_unref(group->key);
    g_array_unref(group->extents);
    g_free(group);
}

LgGroups *lg_groups_new(LgSession *session) {
    LgGroups *groups = g_new(LgGroups, 1);
    *groups =
        (LgGroups){g_ptr_array_new_with_free_func(group_free), session, g_hash_table_new(g_bytes_hash, g_bytes_equal),
                   g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref), .spill = -1};
    return groups;
}

static gboolean fail_spill(const LgGroups *groups, int number, GError **error) {
    return lg_fail_errno(error, number, "cannot keep rows under state_dir, %s", groups->session->config->state_dir);
}

static gboolean open_spill(LgGroups *groups, GError **error) {
    const char *folder = groups->session->config->state_dir;
    lg_log(LG_LOG_INFO, "a target's rows pass its share of memory, and will wait under %s", folder);
    groups->spill = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    return groups->spill >= 0 || fail_spill(groups, errno, error);
}

static gboolean write_out(LgGroups *groups, LgBuffer *pending, GError **error) {
    for (size_t at = 0; at < pending->length;) {
        ssize_t written = write(groups->spill, pending->data + at, pending->length - at);
        if (written < 0 && errno != EINTR)
            return fail_spill(groups, errno, error);
        at += MAX(written, 0);
    }
    pending->length = 0;
    return TRUE;
}

/* Small extents are joined, so that neither their number nor the reads that follow grow with the slices. */
static gboolean spill_group(LgGroups *groups, LgGroup *group, LgBuffer *pending, GError **error) {
    LgExtent *extents = (LgExtent *)group->extents->data, *open = NULL;
    for (guint i = group->n_spilled; i < group->extents->len; i++) {
        LgExtent held = extents[i];
        if (!open || open->length >= WRITTEN_AT_ONCE) {
            open = &extents[group->n_spilled++];
            *open = (LgExtent){.offset = groups->spill_size};
        }
        open->length += held.length;
        groups->spill_size += held.length;
        lg_buffer_append(pending, held.held, held.length);
        if (pending->length >= WRITTEN_AT_ONCE && !write_out(groups, pending, error))
            return FALSE;
    }
    g_array_set_size(group->extents, group->n_spilled);
    return TRUE;
}

static gboolean spill(LgGroups *groups, GError **error) {
    if (groups->spill < 0 && !open_spill(groups, error))
        return FALSE;
    g_auto(LgBuffer) pending = {.pool = groups->session->pool};
    for (guint i = 0; i < groups->all->len; i++)
        if (!spill_group(groups, groups->all->pdata[i], &pending, error))
            return FALSE;
    g_ptr_array_set_size(groups->blocks, 0);
    groups->held_bytes = 0;
    return write_out(groups, &pending, error);
}

static LgGroup *group_for(LgGroups *groups, GBytes *key) {
    LgGroup *group = g_hash_table_lookup(groups->by_key, key);
    if (group)
        return group;
    group = g_new(LgGroup, 1);
    *group = (LgGroup){g_bytes_ref(key), g_array_new(FALSE, FALSE, sizeof(LgExtent))};
    g_hash_table_insert(groups->by_key, group->key, group);
    g_ptr_array_add(groups->all, group);
    return group;
}

gboolean lg_groups_add(LgGroups *groups, GBytes *rows, const GArray *runs, GError **error) {
    const char *at = g_bytes_get_data(rows, NULL);
    g_ptr_array_add(groups->blocks, g_bytes_ref(rows));
    for (guint i = 0; i < runs->len; i++) {
        const LgKeyedRun *run = &g_array_index(runs, LgKeyedRun, i);
        LgExtent extent = {at, .length = run->length};
        g_array_append_val(group_for(groups, run->key)->extents, extent);
        at += run->length;
    }
    groups->held_bytes += g_bytes_get_size(rows) + runs->len * sizeof(LgExtent);

    /* Each group's new extent costs a read later, so memory is not given up for less. */
    const LgPool *pool = groups->session->pool;
    size_t share = MIN(lg_pool_budget(pool) / SHARE_OF_BUDGET, MOST_HELD);
    bool is_tight = lg_pool_lent(pool) > lg_pool_budget(pool) - share && groups->held_bytes > share / SHARE_OF_BUDGET;
    return (groups->held_bytes <= share && !is_tight) || spill(groups, error);
}

gboolean lg_groups_read(const LgGroups *groups, const LgExtent *extent, LgBuffer *out, GError **error) {
    char *to = lg_buffer_extend(out, extent->length);
    if (extent->held)
        memcpy(to, extent->held, extent->length);
    for (size_t at = 0; !extent->held && at < extent->length;) {
        ssize_t got = pread(groups->spill, to + at, extent->length - at, (off_t)(extent->offset + at));
        if (got == 0 || (got < 0 && errno != EINTR))
            return fail_spill(groups, got ? errno : EIO, error);
        at += MAX(got, 0);
    }
    return TRUE;
}

void lg_groups_free(LgGroups *groups) {
    if (groups->spill >= 0)
        close(groups->spill);
    g_hash_table_unref(groups->by_key);
    g_ptr_array_unref(groups->all);
    g_ptr_array_unref(groups->blocks);
    g_free(groups);
}
