/* What the server is, fixed at the start, and the switches, which any thread may change while it runs. */
#pragma once
#include "common/error.h"

typedef struct {
    bool onelake, flat;
    char *certificate, *private_key; /* PEM. NULL for plain HTTP. */
    char *account;
    GBytes *key;              /* NULL if Shared Key is refused. */
    char *client, *secret;    /* NULL if tokens are refused. */
    char *client_certificate; /* A PEM file, or NULL. */
    gboolean managed_identity;
    char *urls[3]; /* The endpoint of each SimApi. */
} SimSettings;

extern SimSettings sim_settings;

/* An injected fault. */
typedef enum {
    SIM_NO_MISHAP,
    SIM_THROTTLE,
    SIM_ERROR,
    SIM_CUT,
    SIM_VOID,
    SIM_STALL,
    SIM_CORRUPT,
    SIM_N_MISHAPS, /* Those above can come by chance; the one below is only aimed. */
    SIM_PARENT_NOT_FOUND = SIM_N_MISHAPS,
} SimMishap;
extern const char *const sim_mishap_names[];

enum { SIM_UP, SIM_DOWN_REFUSE, SIM_DOWN_HANG };
enum { SIM_REFUSE_ROLE = 1, SIM_REFUSE_FIREWALL, SIM_REFUSE_PAUSED, SIM_REFUSE_WRONG_TENANT };
#define SIM_ALWAYS 1000000 /* A fault rate of 1. */

typedef enum {
    SIM_LATENCY,
    SIM_BANDWIDTH,
    SIM_PAGE_SIZE,
    SIM_TOKEN_LIFETIME,
    SIM_FAULT_RATE,
    SIM_FAULTS,
    SIM_FAULT_SEED,
    SIM_RETRY_AFTER,
    SIM_STALL_TIME,
    SIM_AIM_FAULT,
    SIM_AIM_OPERATION,
    SIM_AIM_AFTER,
    SIM_AIM_COUNT,
    SIM_DOWN,
    SIM_REFUSE,
    SIM_CLOCK_SKEW,
    SIM_RENAME_CHANGES_ETAG,
    SIM_RENAME_EXISTS_412,
    SIM_NONEMPTY_ALREADY_EXISTS,
    SIM_HEAD_BLOB_NOT_FOUND,
    SIM_BLOCKS_REFUSED_OVER_ANY_FILE,
    SIM_EMPTY_PAGES,
    SIM_NATIVE_JSON_TYPES,
    SIM_APPEND_FLUSH_REFUSED,
    SIM_STAGED_NAMES_LISTED,
    SIM_N_SWITCHES
} SimSwitchId;

typedef struct {
    const char *name, *form, *help;
    gboolean (*parse)(const char *text, int64_t *value, GError **error);
    _Atomic int64_t value; /* Microseconds, bytes, a count or a choice. */
} SimSwitch;

/* Each row is both a command-line option and a parameter of /_sim/switches. */
extern SimSwitch sim_switches[SIM_N_SWITCHES];

static inline int64_t sim_switch(SimSwitchId id) {
    return sim_switches[id].value;
}

/* The server's clock, in microseconds since 1970. */
static inline int64_t sim_now(void) {
    return g_get_real_time() + sim_switch(SIM_CLOCK_SKEW);
}

gboolean sim_switch_set(const char *name, const char *text, GError **error);
