#include "tools/lakegate/progress.h"

#include <stdio.h>

#define CLEAR_LINE "\r\033[K"

static void append_bar(GString *line, uint64_t done, uint64_t total) {
    enum { WIDTH = 24 };
    double share = MIN(1.0, (double)done / (double)total);
    g_string_append_c(line, '[');
    for (int cell = 0; cell < WIDTH; cell++)
        g_string_append_c(line, cell < (int)(share * WIDTH) ? '#' : '.');
    g_string_append_printf(line, "] %3d%%  ", (int)(share * 100));
}

void lg_progress_show(LgStatus *status) {
    if (lg_status_state(status) == LG_RUN_QUEUED) {
        fputs(CLEAR_LINE "waiting for an earlier run of this mapping", stderr);
        return;
    }
    LgRunCounts counts = lg_status_counts(status);
    g_autoptr(GString) line = g_string_new(CLEAR_LINE);
    if (counts.bytes_total > 0)
        append_bar(line, counts.bytes_read, counts.bytes_total);
    g_autofree char *size = g_format_size(counts.bytes_read);
    g_string_append_printf(line, "%s, %" G_GUINT64_FORMAT " rows read", size, counts.rows_read);
    fputs(line->str, stderr);
}

void lg_progress_clear(void) {
    fputs(CLEAR_LINE, stderr);
}
