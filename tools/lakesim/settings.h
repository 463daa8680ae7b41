/* What the server is, fixed at the start, and the switches, which any thread may change while it runs. */
#pragma once
#include "common/error.h"

typedef struct {
    bool onelake;
    char *account;
    GBytes *key;           /* NULL if Shared Key is refused. */
    char *client, *secret; /* NULL if tokens are refused. */
    char *urls[3];         /* The endpoint of each SimApi. */
} SimSettings;

extern SimSettings sim_settings;

typedef enum { SIM_LATENCY, SIM_BANDWIDTH, SIM_PAGE_SIZE, SIM_TOKEN_LIFETIME, SIM_N_SWITCHES } SimSwitchId;

typedef struct {
    const char *name, *form, *help;
    gboolean (*parse)(const char *text, int64_t *value, GError **error);
    _Atomic int64_t value; /* Microseconds, bytes or a count. */
} SimSwitch;

/* Each row is both a command-line option and a parameter of /_sim/switches. */
extern SimSwitch sim_switches[SIM_N_SWITCHES];

static inline int64_t sim_switch(SimSwitchId id) {
    return sim_switches[id].value;
}

gboolean sim_switch_set(const char *name, const char *text, GError **error);
