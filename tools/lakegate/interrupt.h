/* Ctrl-C as a cancellation. */
#pragma once
#include <gio/gio.h>

/* A cancellable, never freed, that fires at SIGINT, SIGTERM or SIGHUP. A second Ctrl-C ends the process at once.
 * Call once; it starts a thread. */
GCancellable *lg_cancel_on_interrupt(void);
