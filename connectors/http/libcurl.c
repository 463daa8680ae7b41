#include "connectors/http/libcurl.h"

LG_LIBRARY_DEFINE(lg_curl, LG_CURL_FUNCTIONS, "libcurl.so.4", "libcurl4")
