/* replay --target=NAME FILE...: runs a fuzz target on each file without libFuzzer, and prints how many rows it gave. */
#include "tests/fuzz/fuzz.h"

int main(int argc, char **argv) {
    LLVMFuzzerInitialize(&argc, &argv);
    for (int i = 2; i < argc; i++) {
        g_autofree char *data = NULL;
        gsize size;
        if (!g_file_get_contents(argv[i], &data, &size, NULL))
            g_error("cannot read %s", argv[i]);
        printf("%" G_GUINT64_FORMAT "\n", fuzz_target((const uint8_t *)data, size));
    }
    return 0;
}
