#include "mapping/formats/text/lines.h"

enum { STRIP_CELLS = 1024, LEAST_STRIP_ROWS = 32, PIECE_BYTES = 1 << 20 };

struct LgPart {
    GPtrArray *pieces;
};

static GPtrArray *new_pieces(void) {
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
}

static void end_piece(LgLines *lines, LgBuffer *piece) {
    if (!lines->earlier)
        lines->earlier = new_pieces();
    if (piece->length)
        g_ptr_array_add(lines->earlier, lg_buffer_steal(piece));
}

size_t lg_lines_strip_rows(size_t n_columns) {
    return MAX(STRIP_CELLS / MAX(n_columns, 1) / LEAST_STRIP_ROWS, 1) * LEAST_STRIP_ROWS;
}

char *lg_lines_extend(LgLines *lines, size_t size) {
    if (size > lines->last.capacity - lines->last.length) {
        end_piece(lines, &lines->last);
        lg_buffer_reserve(&lines->last, MAX(size, PIECE_BYTES));
    }
    return lg_buffer_extend(&lines->last, size);
}

LgPart *lg_lines_finish_part(LgLines *lines) {
    LgBuffer *last = &lines->last;
    if (last->length < last->capacity / 2) { /* A few lines must not hold a whole piece while they wait to go up. */
        LgBuffer fitted = {.pool = last->pool};
        lg_buffer_append(&fitted, last->data, last->length);
        end_piece(lines, &fitted);
        last->length = 0;
    }
    end_piece(lines, last);
    LgPart *part = g_new(LgPart, 1);
    part->pieces = g_steal_pointer(&lines->earlier);
    return part;
}

void lg_lines_clear(LgLines *lines) {
    lg_buffer_clear(&lines->last);
    g_clear_pointer(&lines->earlier, g_ptr_array_unref);
}

gboolean lg_lines_write_part(LgPart *part, LgSink *sink, GError **error) {
    for (size_t i = 0; i < part->pieces->len; i++)
        if (!sink->write(sink, part->pieces->pdata[i], error))
            return FALSE;
    return TRUE;
}

GPtrArray *lg_lines_take_text(LgPart *part) {
    GPtrArray *pieces = part->pieces;
    part->pieces = new_pieces();
    return pieces;
}

void lg_lines_free_part(LgPart *part) {
    g_ptr_array_unref(part->pieces);
    g_free(part);
}
