#include "mapping/exec/trail.h"

#include "mapping/exec/remarks.h"

size_t lg_trail_find(LgTrail *trail, LgOrigin origin) {
    const LgBatch *batch = &trail->batch;
    for (size_t i = 0; i < batch->n_rows && batch->origins[trail->cursor] != origin; i++)
        trail->cursor = trail->cursor + 1 < batch->n_rows ? trail->cursor + 1 : 0;
    return trail->cursor;
}

uint64_t lg_trail_position(LgTrail *trail, LgOrigin origin) {
    size_t row = lg_trail_find(trail, origin);
    return trail->positions ? trail->positions[row] : trail->first + row;
}

char *lg_trail_show(LgTrail *trail, LgOrigin origin) {
    size_t row = lg_trail_find(trail, origin);
    return trail->records ? g_utf8_make_valid(trail->records[row].data, trail->records[row].length)
                          : lg_row_show(trail->schema, &trail->batch, row);
}
