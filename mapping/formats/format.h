/* The file formats. A new one is a folder here and a row in the table in format.c. */
#pragma once
#include "mapping/formats/reader.h"
#include "mapping/formats/writer.h"

typedef struct {
    const char *name;
    const char *extensions[6]; /* Lower case, with the dot. */
    gboolean is_text;          /* It takes the keys of text files. */
    LgReader *(*open_reader)(const LgReadRequest *request, GError **error);
    LgWriter *(*open_writer)(const LgWriteRequest *request, GError **error);
    gboolean is_flat;  /* A target's column that no field feeds is left out, and not NULL. */
    gboolean is_table; /* Delta: a folder that endpoints/delta/ reads and writes. The calls are its data files'. */
} LgFormat;

/* The format called `name` or, if that is NULL, the one that the extension of `path` implies. LG_ERROR_USAGE. */
const LgFormat *lg_format_find(const char *name, const char *path, GError **error);

/* Whether its files are only ever copied, and hold no rows. */
static inline gboolean lg_format_is_binary(const LgFormat *format) {
    return !format->open_reader && !format->open_writer;
}
