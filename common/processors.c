#include "common/processors.h"

#include <glib.h>
#include <sched.h>

unsigned lg_n_processors(void) {
    cpu_set_t allowed; /* Too small only past 1,024 processors. */
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed) : g_get_num_processors();
}
