#include "mapping/column/arena.h"

enum { BLOCK_SIZE = 512 << 10 };

void lg_arena_init(LgArena *arena, LgPool *pool) {
    *arena = (LgArena){.pool = pool, .blocks = g_ptr_array_new_with_free_func(lg_pool_give)};
    lg_arena_grow(arena, 0);
}

void lg_arena_clear(LgArena *arena) {
    g_clear_pointer(&arena->shared, g_ptr_array_unref);
    g_clear_pointer(&arena->blocks, g_ptr_array_unref);
}

void lg_arena_reset(LgArena *arena) {
    g_clear_pointer(&arena->shared, g_ptr_array_unref);
    g_ptr_array_set_size(arena->blocks, 1);
    arena->at = arena->blocks->pdata[0];
    arena->end = arena->at + lg_pool_capacity(arena->at);
}

void lg_arena_rewind(LgArena *arena, LgArenaMark mark) {
    g_ptr_array_set_size(arena->blocks, (gint)mark.n_blocks);
    arena->at = mark.at;
    arena->end = mark.end;
}

void lg_arena_grow(LgArena *arena, size_t size) {
    arena->at = lg_pool_take(arena->pool, MAX(size, BLOCK_SIZE));
    arena->end = arena->at + lg_pool_capacity(arena->at);
    g_ptr_array_add(arena->blocks, arena->at);
}
