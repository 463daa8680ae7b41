#include "mapping/endpoints/source.h"

static gboolean open_source(LgSource *source, GError **error) {
    return lg_fail(error, LG_ERROR_USAGE, "reading a topic is not built");
}

const LgSourceKind lg_kafka_source = {
    .what = "a topic source",
    .spec_size = sizeof(LgSourceSpec),
    .keys = lg_path_keys,
    .row_word = "offset",
    .counts_from_zero = true,
    .open = open_source,
};
