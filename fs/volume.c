#include "fs/volume.h"

#include <stdatomic.h>
#include <string.h>

static atomic_size_t entries_bytes;

static size_t cost_of(const LgEntry *entry) {
    return strlen(entry->name) + 40;
}

static void free_entry(void *entry) {
    entries_bytes -= cost_of(entry);
    g_free(entry);
}

GPtrArray *lg_entries_new(void) {
    return g_ptr_array_new_with_free_func(free_entry);
}

size_t lg_entries_bytes(void) {
    return entries_bytes;
}

void lg_entries_add(GPtrArray *entries, const char *name, mode_t type) {
    size_t size = strlen(name) + 1;
    LgEntry *entry = g_malloc(sizeof *entry + size);
    entry->type = type;
    memcpy(entry->name, name, size);
    entries_bytes += cost_of(entry);
    g_ptr_array_add(entries, entry);
}

void lg_volume_free(LgVolume *volume) {
    lg_node_free_tree(volume->root);
    volume->ops->free(volume);
}
