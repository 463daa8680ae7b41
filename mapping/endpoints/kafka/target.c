#include "mapping/endpoints/target.h"

static LgTarget *open_target(const LgTarget *base, const LgSchema *incoming, GError **error) {
    LgLocation location = base->location;
    lg_location_clear(&location);
    (void)lg_fail(error, LG_ERROR_USAGE, "writing a topic is not built");
    return NULL;
}

const LgTargetKind lg_kafka_target = {
    .what = "a topic target",
    .name = "topic",
    .spec_size = sizeof(LgTargetSpec),
    .keys = lg_target_row_keys,
    .cannot_take_back = true,
    .open = open_target,
};
