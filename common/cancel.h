#pragma once
#include <gio/gio.h>

/* Fires `inner` when `outer`, which may be NULL, does. Give the result to g_cancellable_disconnect(outer). */
gulong lg_pass_on_cancel(GCancellable *outer, GCancellable *inner);
