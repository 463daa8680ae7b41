#include "mapping/endpoints/source.h"

static gboolean open_source(LgSource *source, GError **error) {
    return lg_fail(error, LG_ERROR_USAGE, "reading a database is not built");
}

const LgSourceKind lg_database_source = {
    .what = "a database source",
    .spec_size = sizeof(LgSourceSpec),
    .keys = lg_path_keys,
    .row_word = "row",
    .open = open_source,
};
