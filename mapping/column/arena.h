/* Scratch memory for one thread, all given up at once. */
#pragma once
#include "common/pool.h"

typedef struct {
    LgPool *pool;
    char *at, *end; /* What is left of the newest block. */
    GPtrArray *blocks;
    GPtrArray *shared; /* Or NULL. */
} LgArena;

void lg_arena_init(LgArena *arena, LgPool *pool);
void lg_arena_clear(LgArena *arena);

/* Ends the life of all that was taken. */
void lg_arena_reset(LgArena *arena);

/* Holds a reference to an atomic GLib box until the next reset. A rewind does not drop it. */
static inline void lg_arena_share(LgArena *arena, void *box) {
    if (!arena->shared)
        arena->shared = g_ptr_array_new_with_free_func(g_atomic_rc_box_release);
    g_ptr_array_add(arena->shared, g_atomic_rc_box_acquire(box));
}

typedef struct {
    char *at, *end;
    guint n_blocks;
} LgArenaMark;

static inline LgArenaMark lg_arena_mark(const LgArena *arena) {
    return (LgArenaMark){arena->at, arena->end, arena->blocks->len};
}

/* Ends the life of all that was taken since `mark`. */
void lg_arena_rewind(LgArena *arena, LgArenaMark mark);

void lg_arena_grow(LgArena *arena, size_t size);

/* Uninitialised, aligned to 16, and followed by at least LG_PADDING readable bytes. Never NULL. */
static inline void *lg_arena_take(LgArena *arena, size_t size) {
    size = (size + 15) & ~(size_t)15;
    if (G_UNLIKELY(size > (size_t)(arena->end - arena->at)))
        lg_arena_grow(arena, size);
    void *memory = arena->at;
    arena->at += size;
    return memory;
}

/* Shortens the last taking to end at `end`. */
static inline void lg_arena_give_back(LgArena *arena, const char *end) {
    arena->at -= (size_t)(arena->at - end) & ~(size_t)15;
}

#define lg_arena_new(arena, Type, n) ((Type *)lg_arena_take(arena, sizeof(Type) * (n)))
