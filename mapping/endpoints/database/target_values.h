/* Values on their way into a table's columns. Threads: any. */
#pragma once
#include "mapping/endpoints/database/target.h"

/* Fails each row of a shaped batch that has a value which its column would round, cut or alter. A row for which
 * `deletes` is true may have a NULL anywhere. `deletes` may be NULL. */
void lg_table_values_screen(const LgTableTarget *target, LgContext *context, LgBatch *batch, const LgColumn *deletes);

void lg_table_values_bind(LgTableTarget *target, LgType type);

/* Appends rows of LG_FLAT columns, as lg_insert_rows() takes them. */
void lg_table_values_pack(const LgTableTarget *target, const LgColumn *columns, size_t n_columns, size_t n_rows,
                          LgBuffer *rows);
