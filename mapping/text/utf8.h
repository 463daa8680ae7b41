/* Checking that bytes are text. */
#pragma once
#include <stddef.h>

/* The first byte that is not part of valid UTF-8, or NULL. Unlike g_utf8_validate(), lets NUL pass. */
const char *lg_utf8_find_invalid(const char *text, size_t length);
