#include "mapping/steps/ring_value.h"

#include "mapping/expr/texts.h"

void lg_ring_value_rescue(LgRingValue *value, LgContext *context, LgArenaMark mark, const char *name) {
    LgView text = value->value.view;
    g_autofree char *copy = g_memdup2(text.data, text.length);
    lg_arena_rewind(&context->arena, mark);
    value->value.view = lg_growing_set(&value->text, &context->arena, (LgView){copy, text.length});
    value->n_copied += text.length;
    if (value->n_copied > LG_MOST_BYTES_A_BATCH)
        lg_context_stop(context, LG_ERROR_DATA,
                        "variable \"%s\" makes more than %d MiB of text for a batch of rows; only add to it, as in "
                        "list || x, and change it in a later step",
                        name, LG_MOST_BYTES_A_BATCH >> 20);
}

static bool lies_in_any(LgRingValue *const *values, size_t count, LgView text) {
    for (size_t i = 0; i < count; i++)
        if (lg_growing_holds(&values[i]->text, text))
            return true;
    return !text.length;
}

static void move_to_box(LgRingValue *const *values, size_t count, LgGrowing *text, LgArena *arena) {
    const LgGrowing old = *text;
    lg_growing_box(text, arena);
    for (size_t i = 0; i < count; i++) {
        LgView *view = &values[i]->value.view;
        if (lg_growing_holds(&old, *view))
            view->data = text->start + (view->data - old.start);
    }
}

void lg_ring_values_box(LgRingValue *const *values, size_t count, LgArena *arena) {
    /* A value may lie in text that another has since given up. Giving it its own may strand a third in turn. */
    for (size_t i = 0; i < count;) {
        LgView *view = &values[i]->value.view;
        if (lies_in_any(values, count, *view)) {
            i++;
        } else {
            *view = lg_growing_set(&values[i]->text, arena, *view);
            i = 0;
        }
    }
    for (size_t i = 0; i < count; i++) {
        values[i]->n_copied = 0;
        if (values[i]->text.start && !values[i]->text.box)
            move_to_box(values, count, &values[i]->text, arena);
    }
}
