/* Writers, readers, renames, listings, forgetting and cancels, all at once. tests/run runs it under ThreadSanitizer. */
#include "tests/unit/fs/rig.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>

enum { BIG = 2 << 20, STEP = 64 << 10, BLOCK = 256, RECORD = 100, N_ROUNDS = 300, N_WRITERS = 3, N_APPENDERS = 2 };
enum { N_SMALL = 20 };

static guint8 data[BIG];
static const LgCall call;
static Rig *shared;
static LgNode *folder; /* Everything happens in it, while it is renamed back and forth. */
static LgNode *aside[2];
static GCancellable *cancels[N_ROUNDS];
static atomic_uint n_started, n_working, latest_round;

static LgNode *look_up(const char *name) {
    g_autoptr(GError) error = NULL;
    LgNode *node = shared->ops->lookup(folder, name, &(LgStat){0}, &call, &error);
    g_assert_no_error(error);
    return node;
}

static RigFile open_existing(const char *name, int flags) {
    g_autoptr(GError) error = NULL;
    RigFile file = {look_up(name), {.flags = flags}};
    shared->ops->open(file.node, &file.handle, &call, &error);
    g_assert_no_error(error);
    return file;
}

/* Makes a file, renames it while it is open, and reads it back. Its close may be interrupted, or never flush. */
static void write_files(unsigned id) {
    char name[] = {'w', (char)('0' + id), 0}, temporary[] = {'t', (char)('0' + id), 0};
    for (unsigned round = 0; round < N_ROUNDS; round++) {
        size_t size = 1 + round * 37 % (8 * BLOCK);
        RigFile file = {.handle.flags = O_RDWR};
        file.node = shared->ops->create(folder, temporary, 0644, &file.handle, &(LgStat){0}, &call, NULL);
        rig_write(&file, 0, data + round, size / 2 + 1);
        g_assert_true(shared->ops->rename(folder, temporary, folder, name, true, &call, NULL));
        rig_write(&file, size / 2, data + round + size / 2, size - size / 2);
        latest_round = round;
        if (round % 2)
            shared->ops->flush(file.node, &file.handle, &(LgCall){.cancel = cancels[round]}, NULL);
        rig_release(&file);

        file = open_existing(name, O_RDONLY);
        rig_assert_reads(&file, 0, data + round, size);
        rig_close(&file);
    }
}

static void append(unsigned id) {
    for (unsigned round = 0; round < N_ROUNDS; round++) {
        RigFile file = open_existing("log", O_WRONLY | O_APPEND);
        rig_write(&file, 0, data, RECORD);
        if (round % 3 == id % 3)
            rig_close(&file);
        else
            rig_release(&file);
    }
}

static void follow(unsigned id) {
    while (n_working) {
        RigFile file = open_existing("log", O_RDONLY);
        rig_assert_reads(&file, 0, data, RECORD);
        rig_close(&file);
    }
}

static void read_big(unsigned id) {
    for (unsigned round = 0; n_working; round++) {
        RigFile file = open_existing("big", O_RDONLY);
        for (size_t offset = 0; offset < (size_t)BIG >> round % 3; offset += STEP) {
            g_autoptr(GPtrArray) pieces = lg_content_new(NULL);
            LgCall interrupted = {.cancel = cancels[atomic_load(&latest_round)]};
            shared->ops->read(file.node, &file.handle, offset, 1, pieces, &interrupted, NULL);
            rig_assert_reads(&file, offset, data + offset, STEP);
        }
        rig_close(&file);
    }
}

/* In turn, so that the next ones are fetched ahead, and then at random, so that a copy is made. */
static void read_around(unsigned id) {
    for (unsigned round = 0; n_working; round++) {
        char name[] = {'s', (char)('a' + round % N_SMALL), 0};
        RigFile file = open_existing(name, O_RDONLY);
        rig_assert_reads(&file, 0, data, RECORD + round % N_SMALL);
        rig_close(&file);
        if (round % N_SMALL)
            continue;
        file = open_existing("scattered", O_RDONLY);
        for (size_t i = 0; i < 100; i++)
            rig_assert_reads(&file, i * 777777 % (BIG - RECORD), data + i * 777777 % (BIG - RECORD), RECORD);
        rig_close(&file);
    }
}

static void list(unsigned id) {
    while (n_working) {
        g_autoptr(GError) error = NULL;
        g_autoptr(GPtrArray) entries = lg_entries_new();
        shared->ops->list(folder, entries, &call, &error);
        g_assert_no_error(error);
        g_assert_cmpuint(entries->len, >=, 3);
        lg_node_unref(look_up("idle"));
        for (guint i = 0; i < entries->len; i++)
            lg_node_unref(shared->ops->lookup(folder, ((LgEntry *)entries->pdata[i])->name, &(LgStat){0}, &call, NULL));
    }
}

static void walk(unsigned id) {
    while (n_working) {
        LgNode *stops[] = {shared->lake->root, aside[0], aside[1], folder};
        for (size_t i = 0; i < G_N_ELEMENTS(stops); i++) {
            g_autoptr(GPtrArray) entries = lg_entries_new();
            g_assert_true(shared->ops->list(stops[i], entries, &(LgCall){.thread = 1}, NULL));
            g_assert_true(stops[i] != folder || entries->len >= 3);
        }
    }
}

static void disturb(unsigned id) {
    LgNode *root = shared->lake->root;
    while (n_working) {
        g_assert_true(shared->ops->rename(root, "d", root, "e", true, &call, NULL));
        g_usleep(200);
        shared->ops->forget(shared->lake, "");
        g_cancellable_cancel(cancels[atomic_load(&latest_round)]);
        g_assert_true(shared->ops->rename(root, "e", root, "d", true, &call, NULL));
        g_usleep(200);
    }
}

/* The writers and appenders come first. The rest go on until those are done. */
static void (*const roles[])(unsigned id) = {write_files, write_files, write_files, append, append,
                                             follow,      read_big,    read_big,    list,   walk,
                                             disturb,     read_around, read_around};

static void *play(void *unused) {
    unsigned id = n_started++;
    roles[id](id);
    n_working -= id < N_WRITERS + N_APPENDERS;
    return NULL;
}

static void put(const char *path, size_t size) {
    g_autoptr(GBytes) bytes = g_bytes_new_static(data, size);
    memory_set(shared->memory, path, bytes);
}

static void nothing_is_lost_or_missed_when_everything_happens_at_once(Rig *rig, const void *write_back) {
    shared = rig;
    n_started = latest_round = 0;
    for (size_t i = 0; i < N_ROUNDS; i++)
        g_cancellable_reset(cancels[i]);
    if (write_back)
        lg_lakefs_write_back(rig->lake);
    rig->resources->block_size = BLOCK;
    rig->resources->upload_limit = (size_t)4 * BLOCK;
    folder = rig->ops->make_folder(rig->lake->root, "d", 0755, &(LgStat){0}, &call, NULL);
    rig->resources->names_limit = 48 << 20;
    aside[0] = rig->ops->make_folder(rig->lake->root, "a", 0755, &(LgStat){0}, &call, NULL);
    aside[1] = rig->ops->make_folder(aside[0], "b", 0755, &(LgStat){0}, &call, NULL);
    g_assert_true(rig->ops->sync_folder(folder, &call, NULL));
    put("d/big", BIG);
    put("d/log", RECORD);
    put("d/idle", 1);
    put("d/scattered", BIG);
    for (unsigned i = 0; i < N_SMALL; i++)
        put((char[]){'d', '/', 's', (char)('a' + i), 0}, RECORD + i);
    rig->ops->forget(rig->lake, "");

    pthread_t threads[G_N_ELEMENTS(roles)];
    n_working = N_WRITERS + N_APPENDERS;
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        pthread_create(&threads[i], NULL, play, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        pthread_join(threads[i], NULL);

    g_assert_true(rig->ops->drain(rig->lake, NULL));
    g_autoptr(GByteArray) log = g_byte_array_new();
    for (unsigned i = 0; i <= N_APPENDERS * N_ROUNDS; i++)
        g_byte_array_append(log, data, RECORD);
    g_assert_true(memory_holds(rig->memory, "d/log", log->data, log->len));
    g_assert_cmpuint(g_hash_table_size(rig->memory->items), ==, 7 + N_SMALL + N_WRITERS);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < BIG; i++)
        data[i] = g_rand_int(random);
    for (size_t i = 0; i < N_ROUNDS; i++)
        cancels[i] = g_cancellable_new();
    g_test_add("/fs/threads", Rig, NULL, rig_set_up_in_memory,
               nothing_is_lost_or_missed_when_everything_happens_at_once, rig_tear_down);
    g_test_add("/fs/threads-with-write-back", Rig, "on", rig_set_up_in_memory,
               nothing_is_lost_or_missed_when_everything_happens_at_once, rig_tear_down);
    return g_test_run();
}
