/* The counts that /_sim/stats shows. Any thread may add to them. */
#pragma once
#include <stdint.h>

/* `operation` must outlive the server. `status` is 0 if no reply was sent. The bytes are those of the two bodies. */
void sim_count(const char *operation, unsigned status, uint64_t bytes_in, uint64_t bytes_out);

/* Adds to `bytes_out`, for a body that is counted as it goes. */
void sim_count_sent(uint64_t bytes);

void sim_count_mishap(const char *name);
