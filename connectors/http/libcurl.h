/* Inside http/: libcurl, which brings some thirty libraries with it. lg_http_send() loads it. */
#pragma once
#include <curl/curl.h>

#include "common/library.h"

/* clang-format off */
#define LG_CURL_FUNCTIONS(F) \
    F(curl_, easy_cleanup) F(curl_, easy_getinfo) F(curl_, easy_init) F(curl_, easy_setopt) F(curl_, easy_strerror) \
    F(curl_, free) F(curl_, getdate) F(curl_, global_init) F(curl_, version_info) \
    F(curl_, multi_add_handle) F(curl_, multi_cleanup) F(curl_, multi_info_read) F(curl_, multi_init) \
    F(curl_, multi_remove_handle) F(curl_, multi_setopt) F(curl_, multi_socket_action) \
    F(curl_, slist_append) F(curl_, slist_free_all) \
    F(curl_, url) F(curl_, url_cleanup) F(curl_, url_get) F(curl_, url_set)
/* clang-format on */

LG_LIBRARY_DECLARE(lg_curl, LG_CURL_FUNCTIONS)
