#include "common/library.h"

#include <dlfcn.h>

static gboolean fill_table(const LgLibrary *library) {
    void *handle = dlopen(library->soname, RTLD_LAZY | RTLD_LOCAL);
    if (!handle)
        return FALSE;
    for (size_t i = 0; library->names[i]; i++) {
        void *function = dlsym(handle, library->names[i]);
        if (!function)
            return FALSE;
        memcpy((void **)library->table + i, &function, sizeof function);
    }
    return TRUE;
}

gboolean lg_library_load(LgLibrary *library, GError **error) {
    if (g_atomic_int_get(&library->loaded))
        return TRUE;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&library->lock);
    if (!g_atomic_int_get(&library->loaded) && !fill_table(library))
        return lg_fail(error, LG_ERROR_FAILED, "cannot load %s (%s); install or upgrade the package %s",
                       library->soname, dlerror(), library->package);
    g_atomic_int_set(&library->loaded, TRUE);
    return TRUE;
}
