/* libFuzzer's entry points. It passes over arguments that start with two dashes. */
#include "tests/fuzz/fuzz.h"

static const LgFormat *format; /* NULL for expressions. */

int LLVMFuzzerInitialize(const int *argc, char ***argv) {
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    if (*argc < 2 || !g_str_has_prefix((*argv)[1], "--target="))
        g_error("the first argument must be --target=FORMAT or --target=expression");
    const char *name = (*argv)[1] + strlen("--target=");
    g_autoptr(GError) error = NULL;
    if (!g_str_equal(name, "expression"))
        format = lg_format_find(name, "", &error);
    g_assert_no_error(error);
    g_assert(!format || format->open_reader);
    return 0;
}

uint64_t fuzz_target(const uint8_t *data, size_t size) {
    return format ? fuzz_reader(format, data, size) : fuzz_expression(data, size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_target(data, size);
    return 0;
}
