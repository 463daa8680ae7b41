#include "mapping/formats/fixed/cut.h"

#include "mapping/formats/csv/split.h"

static uint32_t skip_characters(const char *text, uint32_t at, uint32_t end, uint32_t count) {
    for (; at < end && (count || !lg_starts_character(text[at])); at++)
        count -= lg_starts_character(text[at]);
    return at;
}

void lg_fixed_index(const LgWidths *widths, size_t most_cells, LgCsvIndex *index, LgArena *arena) {
    const size_t width = widths->count + 1, n_records = MIN(index->n_records, most_cells / width);
    uint32_t *starts = lg_arena_new(arena, uint32_t, n_records * width + 1);
    uint32_t *ends = lg_arena_new(arena, uint32_t, n_records * width + 1);
    for (size_t record = 0, cell = 0; record < n_records; record++) {
        LgView line = lg_csv_cell(index, record);
        uint32_t at = line.data - index->text, end = at + line.length;
        bool is_ascii = !index->non_ascii || lg_count_characters(line.data, line.length) == line.length;
        for (size_t i = 0; i < widths->count; i++) {
            starts[cell] = at;
            at = is_ascii ? MIN(at + widths->of[i], end) : skip_characters(index->text, at, end, widths->of[i]);
            ends[++cell] = at;
        }
        starts[cell] = at;
        ends[++cell] = end;
        index->records[record + 1] = cell;
    }
    index->n_records = n_records;
    index->starts = starts;
    index->ends = ends;
}

bool lg_fixed_is_unbroken(const LgWidths *widths, const char *text, size_t length) {
    length = lg_csv_without_last_breaks(text, length);
    return !lg_csv_count_lines(text, length) && lg_count_characters(text, length) >= 2 * widths->total;
}

void lg_fixed_break(const LgWidths *widths, LgChunk *chunk, size_t headroom, int64_t *position, LgPool *pool) {
    const int64_t total = (int64_t)widths->total;
    char *buffer = lg_pool_take(pool, headroom + chunk->length + chunk->length / total + 1), *out = buffer + headroom;
    int64_t passed = *position;
    for (const char *at = chunk->data, *end = at + chunk->length; at < end; *out++ = *at++) {
        if (*at == '\n' || *at == '\r') {
            passed = 0;
        } else if (lg_starts_character(*at) && passed++ == total) {
            *out++ = '\n';
            passed = 1;
        }
    }
    *position = passed;
    lg_pool_give(chunk->buffer);
    chunk->buffer = buffer;
    chunk->data = buffer + headroom;
    chunk->length = out - chunk->data;
}
