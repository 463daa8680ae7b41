#include "mapping/formats/csv/write_options.h"

const LgKey lg_text_write_keys[] = {
    {"delimiter", LG_KEY_TEXT, offsetof(LgTextWriteOptions, delimiter), "what separates fields"},
    {NULL},
};
