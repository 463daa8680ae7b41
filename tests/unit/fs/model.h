/* What a lake volume ought to hold and show, and the checks that compare the real one with it. */
#pragma once
#include "tests/unit/fs/rig.h"

enum { MODEL_MAX_SIZE = 1024, MODEL_HANDLES = 6 };

typedef struct {
    mode_t mode; /* Type and permission bits. */
    size_t size;
    guint8 bytes[MODEL_MAX_SIZE]; /* Zero from `size` on. */
} Content;

/* A file that is open. */
typedef struct {
    char *path; /* NULL once it is unlinked. */
    Content content;
    unsigned n_handles, n_writers;
    bool dirty;    /* The store has yet to acknowledge this content. */
    bool failed;   /* It failed to, and the content has not changed since. */
    bool doubtful; /* The last commit failed. */
    bool beaten;   /* Someone else has changed what is at its name. */
    bool shaken;   /* A transfer failed while it was open, which may fail a later commit. */
} File;

typedef struct {
    File *file; /* NULL: this slot is free. */
    RigFile real;
    bool writer, wrote;
} Handle;

typedef struct {
    Rig rig;
    GHashTable *stored; /* Path to Content. */
    Handle handles[MODEL_HANDLES];
} Model;

/* Notes a step for the report of a failure. */
void model_note(const char *format, ...) G_GNUC_PRINTF(1, 2);
void model_begin_notes(guint32 seed);
unsigned model_count_notes(void);
G_NORETURN void model_fail(const char *claim, const char *place);
#define EXPECT(claim) ((claim) ? (void)0 : model_fail(#claim, G_STRLOC))

void model_store(Model *model, const char *path, const Content *content);
File *model_open_file(Model *model, const char *path);

/* What programs should see at `path`, or NULL. */
const Content *model_visible(Model *model, const char *path);

/* Every path that programs should see, sorted. Borrowed until the model changes. */
GPtrArray *model_paths(Model *model);

void model_unlink(Model *model, const char *path);
void model_rename(Model *model, const char *from, const char *to);

void model_check_store(Model *model);

/* Checks that `content` is under recovered/, and takes it away. */
void model_check_recovered(Model *model, const Content *content);
