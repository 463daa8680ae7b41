/* A shared library that is loaded when first needed, so that runs which never use it do not wait for it.
 * Its headers are needed to build, but it is not linked: give meson its partial_dependency().
 *
 *   zip.h   #define LG_ZIP_FUNCTIONS(F) F(zip_, open) F(zip_, close)
 *           LG_LIBRARY_DECLARE(lg_zip, LG_ZIP_FUNCTIONS)
 *   zip.c   LG_LIBRARY_DEFINE(lg_zip, LG_ZIP_FUNCTIONS, "libzip.so.4", "libzip4")
 *   use     if (lg_zip_load(error)) lg_zip.open(...);
 *
 * Threads: any thread may load, at any time. The table may be used once a load has succeeded, and for ever after. */
#pragma once
#include "common/error.h"

typedef struct {
    const char *soname;
    const char *package;      /* Debian's, for the message. */
    const char *const *names; /* Of the table's members in order, then NULL. */
    void *table;
    int loaded;
    GMutex lock;
} LgLibrary;

/* Fills the table, unless that is done. After a failure the next call tries again. */
gboolean lg_library_load(LgLibrary *library, GError **error);

#define LG_LIBRARY_MEMBER(prefix, name) __typeof__(prefix##name) *(name);
#define LG_LIBRARY_NAME(prefix, name) #prefix #name,

#define LG_LIBRARY_DECLARE(table, FUNCTIONS)                                                                           \
    extern struct table##_functions { FUNCTIONS(LG_LIBRARY_MEMBER) }(table);                                           \
    gboolean table##_load(GError **error);

#define LG_LIBRARY_DEFINE(table, FUNCTIONS, soname, package)                                                           \
    struct table##_functions table;                                                                                    \
    gboolean table##_load(GError **error) {                                                                            \
        static const char *const names[] = {FUNCTIONS(LG_LIBRARY_NAME) NULL};                                          \
        static LgLibrary library = {soname, package, names, &(table)};                                                 \
        return lg_library_load(&library, error);                                                                       \
    }
