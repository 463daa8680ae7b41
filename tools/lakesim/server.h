/* HTTP, latency and bandwidth. Each connection has a thread, so one that waits delays no other. */
#pragma once
#include "common/error.h"
#include "tools/lakesim/fault.h"

typedef struct MHD_Daemon SimListener;

/* Serves `api` on `port`, or on a free one if that is 0, and records its URL in sim_settings. */
SimListener *sim_listen(GInetAddress *address, uint16_t port, SimApi api, GError **error);

/* Waits for the requests under way. */
void sim_listener_stop(SimListener *listener);
