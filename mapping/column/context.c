#include "mapping/column/context.h"

#include <string.h>

static void row_error_clear(gpointer row_error) {
    g_free(((LgRowError *)row_error)->message);
}

static void reject_clear(gpointer reject) {
    g_free(((LgReject *)reject)->message);
}

void lg_context_init(LgContext *context, LgPool *pool) {
    *context = (LgContext){.row_errors = g_array_new(FALSE, FALSE, sizeof(LgRowError)),
                           .rejects = g_array_new(FALSE, FALSE, sizeof(LgReject))};
    g_array_set_clear_func(context->rejects, reject_clear);
    g_array_set_clear_func(context->row_errors, row_error_clear);
    lg_arena_init(&context->arena, pool);
}

void lg_context_clear(LgContext *context) {
    lg_arena_clear(&context->arena);
    g_clear_pointer(&context->row_errors, g_array_unref);
    g_clear_pointer(&context->rejects, g_array_unref);
    g_clear_error(&context->stop);
}

void lg_row_error(LgContext *context, size_t row, const char *format, ...) {
    if (lg_bits_get(context->failed, row))
        return;
    lg_bits_set(context->failed, row);

    va_list arguments;
    va_start(arguments, format);
    LgRowError row_error = {row, g_strdup_vprintf(format, arguments)};
    va_end(arguments);
    g_array_append_val(context->row_errors, row_error);
}

void lg_context_forget_row_errors(LgContext *context) {
    memset(context->failed, 0, sizeof context->failed);
    g_array_set_size(context->row_errors, 0);
}

void lg_context_stop(LgContext *context, LgErrorCode code, const char *format, ...) {
    if (context->stop && (code != LG_ERROR_WIDEN || lg_error_is(context->stop, LG_ERROR_WIDEN)))
        return;
    g_clear_error(&context->stop);
    context->stop_origin = 0;

    va_list arguments;
    va_start(arguments, format);
    context->stop = g_error_new_valist(LG_ERROR, (int)code, format, arguments);
    va_end(arguments);
}
