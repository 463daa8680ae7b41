#include "tools/lakesim/store.h"

#include "common/units.h"
#include "tools/lakesim/stage.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

/* Holds the `modified` that the attributes belong to, then each name and value, all ending in NUL. */
#define XATTR "user.lakesim"
#define XATTR_USUAL 512
#define XATTR_LIMIT 16384
#define NANO 1000000000

static GMutex lock;

void sim_store_lock(void) {
    g_mutex_lock(&lock);
}

void sim_store_unlock(void) {
    g_mutex_unlock(&lock);
}

void sim_node_clear(SimNode *node) {
    if (node->fd > 0)
        close(node->fd);
    g_clear_pointer(&node->attributes, g_hash_table_unref);
    *node = (SimNode){0};
}

GHashTable *sim_attributes_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

void sim_attributes_set(GHashTable *attributes, const char *name, const char *value) {
    if (value)
        g_hash_table_insert(attributes, g_strdup(name), g_strdup(value));
    else
        g_hash_table_remove(attributes, name);
}

const char *sim_node_attribute(const SimNode *node, const char *name) {
    return node->attributes ? g_hash_table_lookup(node->attributes, name) : NULL;
}

bool sim_store_is_directory(const char *path) {
    return g_file_test(path, G_FILE_TEST_IS_DIR);
}

static int64_t nanoseconds(struct statx_timestamp time) {
    return time.tv_sec * NANO + time.tv_nsec;
}

static uint64_t mix(uint64_t left, uint64_t right) {
    uint64_t mixed = (left ^ left >> 31) * 0x9E3779B97F4A7C15 + right;
    return mixed ^ mixed >> 29;
}

static void name_version(SimNode *node) {
    uint64_t version = mix(mix(node->identity, node->modified), node->size);
    g_snprintf(node->etag, sizeof node->etag, "0x8%014" PRIX64, version * 0x9E3779B97F4A7C15 >> 8);
}

static ssize_t read_xattr(const char *path, const SimNode *node, char *saved, size_t room) {
    return node->fd > 0 ? fgetxattr(node->fd, XATTR, saved, room) : getxattr(path, XATTR, saved, room);
}

static void load_attributes(const char *path, SimNode *node) {
    char saved[XATTR_LIMIT + 2];
    /* The kernel allocates and zeroes all the room that is offered, which a listing would pay for each entry. */
    ssize_t length = read_xattr(path, node, saved, XATTR_USUAL);
    if (length < 0 && errno == ERANGE)
        length = read_xattr(path, node, saved, XATTR_LIMIT);
    node->attributes = sim_attributes_new();
    if (length <= 0)
        return;
    saved[length] = saved[length + 1] = '\0';
    int64_t modified = g_ascii_strtoll(saved, NULL, 10);
    if (node->is_directory)
        node->modified = modified;
    if (node->modified != modified)
        return; /* Rewritten in the folder, which counts as a replacement. */
    for (const char *name = strchr(saved, '\0') + 1; name < saved + length;) {
        const char *value = strchr(name, '\0') + 1;
        sim_attributes_set(node->attributes, name, value);
        name = strchr(value, '\0') + 1;
    }
}

static SimFault missing_or_fault(int number) {
    return number == ENOENT || number == ENOTDIR || number == ENAMETOOLONG ? SIM_OK : sim_fault_from_errno(number);
}

/* Reads the open file if there is one, and else `path`. */
static SimFault load(const char *path, SimNode *node) {
    struct statx status;
    if (statx(node->fd > 0 ? node->fd : AT_FDCWD, path, AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &status) != 0)
        return missing_or_fault(errno);
    node->is_directory = S_ISDIR(status.stx_mode);
    node->exists = node->is_directory || S_ISREG(status.stx_mode);
    node->size = node->is_directory ? 0 : status.stx_size;
    node->created = nanoseconds(status.stx_btime);
    /* A directory's time and ETag must not follow its children. */
    node->modified = node->is_directory ? node->created : nanoseconds(status.stx_mtime);
    node->identity = (int64_t)mix(status.stx_ino, node->created);
    if (!node->attributes)
        load_attributes(path, node);
    name_version(node);
    return SIM_OK;
}

SimFault sim_store_stat(const char *path, SimNode *node) {
    sim_node_clear(node);
    return load(path, node);
}

SimFault sim_store_open(const char *path, SimNode *node) {
    sim_node_clear(node);
    node->fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return node->fd < 0 ? missing_or_fault(errno) : load("", node);
}

/* The kernel's own stamps can repeat within a tick, and two versions must never share an ETag. */
static SimFault touch_node(SimNode *node) {
    static int64_t latest;
    latest = MAX(latest + 1000, g_get_real_time() * 1000);
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {latest / NANO, latest % NANO}};
    if (futimens(node->fd, times) != 0)
        return sim_fault_from_errno(errno);
    SimFault fault = load("", node);
    if (node->is_directory)
        node->modified = latest;
    name_version(node);
    return fault;
}

static SimFault write_attributes(const SimNode *node) {
    g_autoptr(GString) saved = g_string_new(NULL);
    g_string_printf(saved, "%" PRId64 "%c", node->modified, '\0');
    GHashTableIter each;
    g_hash_table_iter_init(&each, node->attributes);
    for (void *name, *value; g_hash_table_iter_next(&each, &name, &value);) {
        g_string_append_len(saved, name, strlen(name) + 1);
        g_string_append_len(saved, value, strlen(value) + 1);
    }
    if (saved->len > XATTR_LIMIT)
        return SIM_METADATA_TOO_LARGE;
    if (fsetxattr(node->fd, XATTR, saved->str, saved->len, 0) == 0)
        return SIM_OK;
    return errno == ENOSPC && saved->len > 2048 ? SIM_METADATA_TOO_LARGE : sim_fault_from_errno(errno);
}

SimFault sim_store_save(SimNode *node, bool touch) {
    SimFault fault = write_attributes(node); /* First, so that a refusal leaves the version as it was. */
    if (fault || !touch || (fault = touch_node(node)))
        return fault;
    return write_attributes(node);
}

static SimFault make_directories(const char *path) {
    return sim_store_is_directory(path) || g_mkdir_with_parents(path, 0777) == 0 ? SIM_OK : sim_fault_from_errno(errno);
}

/* A free name beside the filesystems, where no listing shows it. */
static char *scratch_name(void) {
    static unsigned count;
    return g_strdup_printf(".lakesim-%d-%u", getpid(), count++);
}

static SimFault link_over(int fd, const char *path, bool replacing) {
    g_autofree char *source = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autofree char *scratch = replacing ? scratch_name() : NULL;
    if (linkat(AT_FDCWD, source, AT_FDCWD, replacing ? scratch : path, AT_SYMLINK_FOLLOW) != 0)
        return sim_fault_from_errno(errno);
    if (!replacing)
        return SIM_OK;
    /* A plain rename over a file makes ext4 write the new one to disk first. */
    SimFault fault =
        renameat2(AT_FDCWD, scratch, AT_FDCWD, path, RENAME_EXCHANGE) == 0 ? SIM_OK : sim_fault_from_errno(errno);
    unlink(scratch);
    return fault;
}

void sim_store_discard(const char *path, SimNode *node) {
    sim_stage_forget(path, node);
    if (node->size > LG_MIB) {
        sim_close_soon(node->fd);
        node->fd = 0;
    }
    sim_node_clear(node);
}

SimFault sim_store_publish(const char *path, SimSpool *content, GHashTable *attributes, SimNode *node) {
    if (node->is_directory)
        return SIM_PATH_CONFLICT;
    g_auto(SimNode) made = {.fd = dup(content->fd), .attributes = g_hash_table_ref(attributes)};
    g_autofree char *parent = g_path_get_dirname(path);
    SimFault fault;
    if ((fault = touch_node(&made)) || (fault = write_attributes(&made)) || (fault = make_directories(parent)) ||
        (fault = link_over(made.fd, path, node->exists)))
        return fault;
    sim_store_discard(path, node);
    *node = made;
    made = (SimNode){0};
    return SIM_OK;
}

SimFault sim_store_make_directory(const char *path, GHashTable *attributes, SimNode *node) {
    SimFault fault;
    if ((fault = make_directories(path)) || (fault = sim_store_open(path, node)))
        return fault;
    g_clear_pointer(&node->attributes, g_hash_table_unref);
    node->attributes = g_hash_table_ref(attributes);
    return sim_store_save(node, true);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    g_auto(SimNode) node = {0};
    if (kind == FTW_F && sim_store_stat(path, &node) == SIM_OK) {
        sim_store_lock();
        sim_stage_forget(path, &node);
        sim_store_unlock();
    }
    return remove(path);
}

SimFault sim_store_remove(const char *path, SimNode *node, bool recursive) {
    if (!node->is_directory || !recursive) {
        if (remove(path) != 0)
            return sim_fault_from_errno(errno);
        sim_store_discard(path, node);
        return SIM_OK;
    }
    g_autofree char *scratch = scratch_name();
    if (rename(path, scratch) != 0)
        return sim_fault_from_errno(errno);
    sim_store_unlock();
    SimFault fault = nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS) == 0 ? SIM_OK : sim_fault_from_errno(errno);
    sim_store_lock();
    return fault;
}
