/* The checksums by which the service tells a damaged upload. */
#pragma once
#include <glib.h>
#include <stdint.h>

/* Azure Storage's CRC-64 (the same as NVMe's) of `bytes`, going on from `crc`, which starts at 0. */
uint64_t lg_crc64(uint64_t crc, const void *bytes, size_t length);

/* The values of x-ms-content-crc64 and of Content-MD5 for a run of GBytes. */
char *lg_checksum_crc64(const GPtrArray *content);
char *lg_checksum_md5(const GPtrArray *content);
