#include "common/cancel.h"

static void cancel_inner(GCancellable *outer, gpointer inner) {
    g_cancellable_cancel(inner);
}

gulong lg_pass_on_cancel(GCancellable *outer, GCancellable *inner) {
    return outer ? g_cancellable_connect(outer, G_CALLBACK(cancel_inner), inner, NULL) : 0;
}
