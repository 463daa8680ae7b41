/* Runs of one file's bytes, read into the caller's memory. Remote ones start at once, on threads that all downloads
 * share. Threads: one at a time, not necessarily the same. */
#pragma once
#include "mapping/formats/fetch.h"

typedef struct LgDownload LgDownload;

/* Whether reading `input` is worth overlapping. */
bool lg_input_is_remote(const LgInput *input);

LgDownload *lg_download_new(const LgInput *input, GCancellable *cancel);
void lg_download_add(LgDownload *download, uint64_t offset, size_t length, char *into);

/* A local file is read here, by the worker whose cache it should land in. */
gboolean lg_download_wait(LgDownload *download, GError **error);

/* May be called at any point. Nothing is written to the caller's memory after it. */
void lg_download_free(LgDownload *download);
