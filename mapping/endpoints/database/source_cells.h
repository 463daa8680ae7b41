/* A database's cells as values. */
#pragma once
#include "mapping/column/column.h"
#include "mapping/endpoints/database/columns.h"
#include "mapping/text/zone.h"

typedef struct {
    const char *name;
    LgType type;
    const LgDbColumn *column;
    LgZone *zone;  /* For a clock's reading that is wanted as an instant. */
    bool is_loose; /* As LgReading says. */
    bool is_guess; /* A value that a wider type would hold stops the context with LG_ERROR_WIDEN. */

    /* What the cells seen so far need. */
    int whole_digits, scale, shown_scale;
    bool has_integers, has_reals, has_text, has_bytes;
} LgDbField;

/* Borrows `cells`, where `null` marks a NULL. A cell that does not fit is a row error. */
LgColumn lg_db_field_read(const LgDbField *field, LgContext *context, const LgView *cells, size_t n_rows);

/* Notes one cell, and then gives the type for all that were noted. */
void lg_db_field_see(LgDbField *field, LgContext *context, LgView cell);
LgType lg_db_field_guess(const LgDbField *field);
