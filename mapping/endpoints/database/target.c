#include "mapping/endpoints/target.h"

static LgTarget *open_target(const LgTarget *base, const LgSchema *incoming, GError **error) {
    LgLocation location = base->location;
    lg_location_clear(&location);
    (void)lg_fail(error, LG_ERROR_USAGE, "writing a database is not built");
    return NULL;
}

const LgTargetKind lg_database_target = {
    .what = "a database target",
    .name = "table",
    .spec_size = sizeof(LgTargetSpec),
    .keys = lg_target_row_keys,
    .open = open_target,
};
