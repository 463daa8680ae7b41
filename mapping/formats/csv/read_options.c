#include "mapping/formats/csv/read_options.h"

const LgKey lg_text_read_keys[] = {
    {"delimiter", LG_KEY_TEXT, offsetof(LgTextReadOptions, delimiter), "what separates fields"},
    {NULL},
};
