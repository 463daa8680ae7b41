/* Large buffers, reused: the first touch of fresh pages costs more than filling them.
 * Threads: any thread may make any call. */
#pragma once
#include <glib.h>

/* Bytes that may be read or scribbled on past the end of every buffer, so that vector loops need no tail. */
#define LG_PADDING 64

typedef struct LgPool LgPool;

/* Keeps buffers for reuse only while all of them, lent and idle, stay under three quarters of `budget` bytes, or
 * half of a small one. While more than that is in demand, it keeps what was lent at once, up to `budget`. */
LgPool *lg_pool_new(size_t budget);

/* Call once every buffer has been given back. */
void lg_pool_free(LgPool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgPool, lg_pool_free)

/* An uninitialised buffer of at least `size` bytes plus LG_PADDING, aligned to 64. Never waits and never fails:
 * callers hold to the budget by sizing their windows from lg_pool_budget() and lg_pool_lent(). */
void *lg_pool_take(LgPool *pool, size_t size);

/* Gives a buffer back to the pool that lent it. Accepts NULL. */
void lg_pool_give(void *buffer);

/* The usable size of a buffer, padding aside. */
size_t lg_pool_capacity(const void *buffer);

/* Wraps the first `length` bytes of a buffer, which goes back to its pool with the last reference. */
GBytes *lg_pool_bytes(void *buffer, size_t length);

size_t lg_pool_budget(const LgPool *pool);
size_t lg_pool_lent(const LgPool *pool);
