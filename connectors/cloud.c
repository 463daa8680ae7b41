#include "connectors/cloud.h"

#include <stddef.h>

const char *const lg_cloud_names[] = {
    [LG_CLOUD_PUBLIC] = "public", [LG_CLOUD_CHINA] = "china", [LG_CLOUD_USGOV] = "usgov", NULL};

const LgCloud lg_clouds[] = {
    [LG_CLOUD_PUBLIC] = {"core.windows.net", "https://login.microsoftonline.com"},
    [LG_CLOUD_CHINA] = {"core.chinacloudapi.cn", "https://login.chinacloudapi.cn"},
    [LG_CLOUD_USGOV] = {"core.usgovcloudapi.net", "https://login.microsoftonline.us"},
};
