/* Azure Storage's CRC64, also known as CRC-64/NVME. */
#pragma once
#include <stddef.h>
#include <stdint.h>

/* Continues `crc`, which is 0 at the start, over more bytes. */
uint64_t sim_crc64(uint64_t crc, const void *data, size_t length);
