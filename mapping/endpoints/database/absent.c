/* For a build without unixODBC. */
#include "mapping/endpoints/source.h"
#include "mapping/endpoints/target.h"

const LgSourceKind lg_database_source = {NULL};
const LgTargetKind lg_database_target = {NULL};
