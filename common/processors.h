#pragma once

/* How many this process may run on. g_get_num_processors() counts the machine's, even under taskset or a cpuset. */
unsigned lg_n_processors(void);
