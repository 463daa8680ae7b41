#include "fs/volume.h"

#include <string.h>

void lg_entries_add(GPtrArray *entries, const char *name, mode_t type) {
    size_t size = strlen(name) + 1;
    LgEntry *entry = g_malloc(sizeof *entry + size);
    entry->type = type;
    memcpy(entry->name, name, size);
    g_ptr_array_add(entries, entry);
}

void lg_volume_free(LgVolume *volume) {
    lg_node_free_tree(volume->root);
    volume->ops->free(volume);
}
