/* The writer that inserts rows as they come. Workers check and pack them; the session only sends. */
#include "mapping/endpoints/database/target_values.h"

typedef struct {
    LgWriter base;
    LgTableTarget *target;
} Writer;

struct LgPart {
    LgBuffer rows, origins;
};

struct LgEncoder {
    const LgTableTarget *target;
    LgPart part;
};

static LgPart empty_part(const LgTableTarget *target) {
    return (LgPart){{target->base.session->pool}, {target->base.session->pool}};
}

static void clear_part(LgPart *part) {
    lg_buffer_clear(&part->rows);
    lg_buffer_clear(&part->origins);
}

static LgEncoder *new_encoder(const LgWriter *self) {
    const LgTableTarget *target = ((const Writer *)self)->target;
    return g_memdup2(&(LgEncoder){target, empty_part(target)}, sizeof(LgEncoder));
}

static void encode(LgEncoder *encoder, LgContext *context, LgBatch *batch) {
    lg_table_values_screen(encoder->target, context, batch, NULL);
    if (context->stop)
        return;
    lg_batch_drop_failed(context, batch);
    for (size_t i = 0; i < batch->n_columns; i++)
        lg_batch_values(context, batch, i);
    lg_table_values_pack(encoder->target, batch->columns, batch->n_columns, batch->n_rows, &encoder->part.rows);
    lg_buffer_append(&encoder->part.origins, batch->origins, batch->n_rows * sizeof(LgOrigin));
}

static LgPart *finish_part(LgEncoder *encoder) {
    LgPart *part = g_memdup2(&encoder->part, sizeof *part);
    encoder->part = empty_part(encoder->target);
    return part;
}

static gboolean write_part(LgWriter *self, LgPart *part, LgSink *sink, GError **error) {
    return lg_table_target_send(((Writer *)self)->target, &part->rows, (const LgOrigin *)part->origins.data,
                                part->origins.length / sizeof(LgOrigin), error);
}

static gboolean finish(LgWriter *self, LgSink *sink, GError **error) {
    return TRUE;
}

static void free_part(LgPart *part) {
    clear_part(part);
    g_free(part);
}

static void free_encoder(LgEncoder *encoder) {
    clear_part(&encoder->part);
    g_free(encoder);
}

static void free_writer(LgWriter *self) {
    g_free(self);
}

LgWriter *lg_table_rows_new(LgTableTarget *target) {
    static const LgWriterOps ops = {new_encoder, encode,    finish_part,  write_part,
                                    finish,      free_part, free_encoder, free_writer};
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < target->written->len; i++) {
        const LgTableColumn *column = target->written->pdata[i];
        lg_sql_list_add(names, ", ", "%s", column->sql);
        lg_table_values_bind(target, column->type);
    }
    if (names->len)
        target->insert_head = g_strdup_printf("INSERT INTO %s (%s) VALUES ", target->sql, names->str);
    return g_memdup2(&(Writer){{&ops, LG_NEED_VALUES}, target}, sizeof(Writer));
}
