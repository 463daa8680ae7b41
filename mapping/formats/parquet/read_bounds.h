/* Skipping row groups by their statistics. */
#pragma once
#include "mapping/formats/parquet/read_footer.h"

/* False only if no row of the group can pass all of `tests`: LgFieldTest, or NULL for none. */
bool lg_group_may_pass(const LgFooter *footer, const LgStoredGroup *group, const GArray *tests);
