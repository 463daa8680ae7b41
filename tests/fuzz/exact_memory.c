/* Stands in for common/pool.c and mapping/column/arena.c at link time. They round sizes up and reuse buffers, which
 * hides overruns and stale pointers from AddressSanitizer; here each buffer is an allocation of just its size. */
#include <stdatomic.h>
#include <stdlib.h>

#include "mapping/column/arena.h"

struct LgPool {
    size_t budget;
    atomic_size_t lent;
};

typedef struct {
    _Alignas(64) LgPool *pool;
    size_t capacity;
} Header;

LgPool *lg_pool_new(size_t budget) {
    LgPool *pool = g_new0(LgPool, 1);
    pool->budget = budget;
    return pool;
}

void lg_pool_free(LgPool *pool) {
    g_assert(pool->lent == 0);
    g_free(pool);
}

void *lg_pool_take(LgPool *pool, size_t size) {
    void *memory = NULL;
    if (size > G_MAXSSIZE || posix_memalign(&memory, sizeof(Header), sizeof(Header) + size + LG_PADDING) != 0)
        g_error("cannot allocate %zu bytes", size);
    Header *header = memory;
    *header = (Header){pool, size};
    pool->lent += size;
    return header + 1;
}

void lg_pool_give(void *buffer) {
    if (!buffer)
        return;
    Header *header = (Header *)buffer - 1;
    header->pool->lent -= header->capacity;
    free(header);
}

size_t lg_pool_capacity(const void *buffer) {
    return ((const Header *)buffer - 1)->capacity;
}

GBytes *lg_pool_bytes(void *buffer, size_t length) {
    return g_bytes_new_with_free_func(buffer, length, lg_pool_give, buffer);
}

size_t lg_pool_budget(const LgPool *pool) {
    return pool->budget;
}

size_t lg_pool_lent(const LgPool *pool) {
    return pool->lent;
}

void lg_arena_init(LgArena *arena, LgPool *pool) {
    *arena = (LgArena){.pool = pool, .blocks = g_ptr_array_new_with_free_func(lg_pool_give)};
    lg_arena_reset(arena);
}

void lg_arena_clear(LgArena *arena) {
    g_clear_pointer(&arena->shared, g_ptr_array_unref);
    g_clear_pointer(&arena->blocks, g_ptr_array_unref);
}

void lg_arena_reset(LgArena *arena) {
    g_clear_pointer(&arena->shared, g_ptr_array_unref);
    g_ptr_array_set_size(arena->blocks, 0);
    lg_arena_grow(arena, 0);
}

void lg_arena_rewind(LgArena *arena, LgArenaMark mark) {
    g_ptr_array_set_size(arena->blocks, (gint)mark.n_blocks);
    lg_arena_grow(arena, 0);
}

void lg_arena_grow(LgArena *arena, size_t size) {
    arena->at = lg_pool_take(arena->pool, size);
    arena->end = arena->at + size;
    g_ptr_array_add(arena->blocks, arena->at);
}
