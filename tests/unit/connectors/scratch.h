/* An empty working folder for each test. GLib's own G_TEST_OPTION_ISOLATE_DIRS leaks, and so fails under ASan. */
#pragma once
#include <ftw.h>
#include <glib.h>
#include <stdio.h>
#include <unistd.h>

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    return remove(path);
}

static void run_in_scratch(const void *test) {
    g_autofree char *folder = g_dir_make_tmp("lakegate-test-XXXXXX", NULL);
    g_assert_no_errno(chdir(folder));
    ((GTestFunc)test)();
    g_assert_no_errno(chdir("/"));
    g_assert_no_errno(nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS));
}

static void add_scratch_test(const char *name, GTestFunc test) {
    g_test_add_data_func(name, (const void *)test, run_in_scratch);
}
