/* Turning a text field's cells into values. */
#pragma once
#include "common/yaml.h"
#include "mapping/column/column.h"
#include "mapping/formats/text/spelling.h"

/* How one field is read. */
typedef struct {
    LgCellReader base;
    const LgSpellings *spellings;
    const char *name;
    const LgYaml *declaration; /* Its type in `columns`: a cell that does not fit is then a row error. Else NULL. */
    LgType type;
    bool expects_nothing; /* Text, only because no value has been seen. */
    char point;
    bool grouped;     /* Its numbers may have thousands marks. */
    bool by_likeness; /* It is of doubles only because its numbers look so, which each must bear out. */
    unsigned date_spelling;
} LgFieldReading;

/* The `read` of an LgFieldReading. In a field that is not text, a blank cell is NULL. */
void lg_cells_read(const LgCellReader *self, LgContext *context, LgColumn *column, size_t n_rows);

/* A cell, cut short, in quotes and on one line, for a message. The caller frees it. */
char *lg_cell_show(LgView cell);

/* Gives the field the type of its entry in `columns`. */
gboolean lg_cells_declare(LgFieldReading *reading, const LgYaml *name, const LgYaml *type, GError **error);
