/* Finding where records and cells end, 64 bytes at a time. The text starts with a record and is followed by LG_PADDING
 * readable bytes. A line ends with LF, CRLF or CR. A quote opens only at the start of a cell; elsewhere it is text. */
#pragma once
#include "mapping/column/context.h"
#include "mapping/column/type.h"
#include "mapping/formats/fixed/widths.h"

#define LG_CSV_MAX_FIELDS 32768
#define LG_CSV_MAX_READ_DELIMITER 32

typedef struct {
    char delimiter;
    char quote, escape; /* 0: none. */
    bool trim;          /* Spaces around a cell, and around its quotes, are not part of it. */
    const char *rest;   /* What follows `delimiter` in one of several bytes, or NULL. */
    const LgWidths
        *widths; /* For fixed width, whose delimiter is CR so that a line is scanned as one cell. Else NULL. */
} LgCsvDialect;

typedef struct {
    size_t length;
    uint64_t n_records, n_lines;
} LgCsvCut;

/* The whole records at the start of `text`, up to `most_records` of them. */
LgCsvCut lg_csv_cut(LgCsvDialect dialect, const char *text, size_t length, uint64_t most_records);

typedef struct {
    const char *text;
    size_t length, n_records;
    uint32_t *ends;    /* Cell i lies between the separators at ends[i] and ends[i + 1]. */
    uint32_t *starts;  /* Where separators are not one byte long: where each cell starts. Else NULL. */
    uint32_t *records; /* Record r has the cells from records[r] up to records[r + 1]. */
    uint32_t *lines;   /* If `inner_breaks`: how many lines have ended once record r has. */

    /* What the records may hold. Each spares a slower look when it is false. */
    bool non_ascii;
    bool inner_breaks; /* A line end inside a cell. */
    bool quotes;       /* A cell in quotes. */
    bool escapes;      /* A doubled quote or an escape. */
    bool loose_quotes; /* Something between a closing quote and the end of its cell. */
} LgCsvIndex;

/* The cells of as many whole records as suit one batch. None if the first is unfinished or far too wide. */
LgCsvIndex lg_csv_index(LgCsvDialect dialect, const char *text, size_t length, LgArena *arena);

/* A cell as it stands in the file. */
static inline LgView lg_csv_cell(const LgCsvIndex *index, size_t cell) {
    if (G_UNLIKELY(index->starts != NULL))
        return (LgView){index->text + index->starts[cell], index->ends[cell + 1] - index->starts[cell]};
    uint32_t start = index->ends[cell] + 1, end = index->ends[cell + 1];
    start += (start < end) & (index->text[start] == '\n'); /* What is left of a CRLF. */
    return (LgView){index->text + start, end - start};
}

static inline size_t lg_csv_record_width(const LgCsvIndex *index, size_t record) {
    return index->records[record + 1] - index->records[record];
}

/* A record without its line end. */
static inline LgView lg_csv_record(const LgCsvIndex *index, size_t record) {
    const char *start = lg_csv_cell(index, index->records[record]).data;
    return (LgView){start, index->text + index->ends[index->records[record + 1]] - start};
}

/* Takes off a cell's quotes and escapes, and marks it NULL if it is empty and has none. False if text follows its
 * closing quote. */
bool lg_csv_unquote(LgCsvDialect dialect, LgView *cell, LgArena *arena);

static inline LgView lg_csv_trim(LgView cell) {
    while (cell.length && cell.data[cell.length - 1] == ' ')
        cell.length--;
    for (; cell.length && *cell.data == ' '; cell.length--)
        cell.data++;
    return cell;
}

/* How many lines end in `text`, in quotes or not. */
uint64_t lg_csv_count_lines(const char *text, size_t length);
