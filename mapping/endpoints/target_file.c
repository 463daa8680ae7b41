/* A target that is one file. */
#include "mapping/endpoints/target_kinds.h"
#include "mapping/endpoints/target_output.h"
#include "mapping/endpoints/target_shape.h"

typedef struct {
    LgTarget base;
    LgShape *shape;
    LgTargetOutput *output;
    bool existed;
} File;

static gboolean finish(LgTarget *self, GError **error) {
    return lg_target_output_close(((File *)self)->output, self->n_rows, error);
}

static const char *fate(const LgTarget *self) {
    return !((const File *)self)->existed                 ? "will be created"
           : self->spec->if_exists == LG_IF_EXISTS_APPEND ? "will be appended to"
                                                          : "will be replaced";
}

static void free_file(LgTarget *self) {
    File *file = (File *)self;
    g_clear_pointer(&file->output, lg_target_output_free);
    g_clear_pointer(&file->shape, lg_shape_free);
}

LgTarget *lg_file_target_open(const LgTarget *base, const LgSchema *incoming, const LgObject *existing,
                              GError **error) {
    static const LgTargetOps ops = {finish, fate, free_file};
    File *file = g_new(File, 1);
    *file = (File){*base, .existed = existing != NULL};
    g_autoptr(LgTarget) target = &file->base;
    target->ops = &ops;
    if (!(file->shape = lg_shape_new(target->spec, incoming, NULL, error)))
        return NULL;
    LgTargetOutputOptions options = {.schema = file->shape->stored, .existing = existing};
    if (!(file->output = lg_target_output_open(target, &options, error)))
        return NULL;
    lg_shape_connect(file->shape, target, file->output->writer, &file->output->sink);
    return g_steal_pointer(&target);
}
