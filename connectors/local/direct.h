/* Writing past the page cache. A large file that will be synced must reach the disk anyway, and filling fresh pages on
 * the way costs more than sending it there. Threads: any. */
#pragma once
#include "connectors/store.h"

/* Writes the start of `content`, a run of GBytes, at `offset` of `file`, and returns how many bytes that was: none of a
 * short or unaligned run, or where the file system refuses. The caller writes the rest, and so meets any error. */
uint64_t lg_local_write_direct(int file, uint64_t offset, GPtrArray *content);
