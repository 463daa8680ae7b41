/* What is particular to local stores. Each test works in a folder that holds `root` and `outside`. */
#include <sys/stat.h>
#include <unistd.h>

#include "connectors/local/local.h"
#include "tests/unit/connectors/scratch.h"

static char *root;

static LgStore *set_up(void) {
    g_assert_no_errno(mkdir("root", 0700));
    g_assert_no_errno(mkdir("outside", 0700));
    g_assert_true(g_file_set_contents("outside/f", "private", -1, NULL));
    g_free(root);
    root = g_canonicalize_filename("root", NULL);
    return lg_local_open("files", root, FALSE);
}

static gboolean put(LgStore *store, const char *path) {
    g_autoptr(GPtrArray) content = lg_content_new(g_bytes_new_static("new", 3));
    g_autoptr(LgObject) object = lg_store_put(store, path, content, NULL, NULL, NULL);
    return object != NULL;
}

static void assert_holds(const char *file, const char *expected) {
    g_autofree char *text = NULL;
    g_assert_true(g_file_get_contents(file, &text, NULL, NULL));
    g_assert_cmpstr(text, ==, expected);
}

static void nothing_outside_the_root_is_reached(void) {
    g_autoptr(LgStore) store = set_up();
    g_assert_no_errno(symlink("../outside", "root/door"));
    g_assert_no_errno(symlink("../outside/f", "root/link"));
    g_assert_null(lg_store_stat(store, "door/f", NULL, NULL));
    g_assert_null(lg_store_stat(store, "../outside/f", NULL, NULL));
    g_assert_false(lg_store_list(store, "door", FALSE, NULL, NULL, NULL, NULL));
    g_assert_false(put(store, "door/f"));
    g_assert_false(put(store, "door/new/f"));

    g_autoptr(LgObject) link = lg_store_stat(store, "link", NULL, NULL);
    g_assert_cmpint(link->kind, ==, LG_OBJECT_SYMLINK);
    g_assert_true(put(store, "link"));
    assert_holds("outside/f", "private");
    g_assert_false(g_file_test("outside/new", G_FILE_TEST_EXISTS));
}

static void replacing_keeps_the_mode(void) {
    g_autoptr(LgStore) store = set_up();
    g_assert_true(put(store, "f"));
    g_assert_no_errno(chmod("root/f", 0604));
    g_assert_true(put(store, "f"));
    g_autoptr(LgObject) file = lg_store_stat(store, "f", NULL, NULL);
    g_assert_cmpuint(file->attributes.mode, ==, 0604);
}

static void a_pipe_is_neither_read_nor_replaced(void) {
    g_autoptr(LgStore) store = set_up();
    g_assert_no_errno(mkfifo("root/pipe", 0600));
    g_assert_null(lg_store_stat(store, "pipe", NULL, NULL));
    g_assert_false(put(store, "pipe"));
}

static void the_machine_writes_through_a_symlink(void) {
    lg_store_free(set_up());
    g_autoptr(LgStore) machine = lg_local_open("", NULL, FALSE);
    g_assert_no_errno(symlink("../outside/f", "root/link"));
    g_autofree char *path = g_build_filename(root + 1, "link", NULL);
    g_assert_true(put(machine, path));
    assert_holds("outside/f", "new");
}

static void read_only_refuses_changes(void) {
    lg_store_free(set_up());
    g_autoptr(LgStore) store = lg_local_open("files", root, TRUE);
    g_assert_false(put(store, "f"));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    add_scratch_test("/nothing-outside-the-root-is-reached", nothing_outside_the_root_is_reached);
    add_scratch_test("/replacing-keeps-the-mode", replacing_keeps_the_mode);
    add_scratch_test("/a-pipe-is-neither-read-nor-replaced", a_pipe_is_neither_read_nor_replaced);
    add_scratch_test("/the-machine-writes-through-a-symlink", the_machine_writes_through_a_symlink);
    add_scratch_test("/read-only-refuses-changes", read_only_refuses_changes);
    return g_test_run();
}
