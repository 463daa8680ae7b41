/* Azure's clouds, each with hosts of its own. */
#pragma once

typedef enum { LG_CLOUD_PUBLIC, LG_CLOUD_CHINA, LG_CLOUD_USGOV, LG_N_CLOUDS } LgCloudId;

typedef struct {
    const char *storage_suffix; /* What follows "<account>.dfs." in a host. */
    const char *authority;      /* The URL of the sign-in service. */
} LgCloud;

extern const char *const lg_cloud_names[]; /* Ends with NULL. */
extern const LgCloud lg_clouds[LG_N_CLOUDS];
