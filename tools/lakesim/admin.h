/* The counts that /_sim/stats shows. Any thread may add to them. */
#pragma once
#include <stdint.h>

/* `operation` must outlive the server. The bytes are those of the two bodies. */
void sim_count(const char *operation, unsigned status, uint64_t bytes_in, uint64_t bytes_out);
