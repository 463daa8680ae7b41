#include "common/pool.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

/* Sizes are rounded up to one of four steps between powers of two, so at most a fifth of a buffer is waste. */
enum { SMALLEST = 256, STEPS = 4, N_CLASSES = 64 * STEPS, MAPPED_FROM = 128 << 10, HUGE_FROM = 2 << 20 };

typedef struct Header {
    _Alignas(64) LgPool *pool;
    struct Header *next_idle;
    size_t capacity;
} Header;

struct LgPool {
    GMutex lock;
    size_t budget, idle_bytes;
    size_t peak; /* The most lent since the pool was last quiet. */
    atomic_size_t lent;
    Header *idle[N_CLASSES];
};

static size_t round_up(size_t size) {
    size = MAX(size, SMALLEST);
    size_t step = ((size_t)1 << (g_bit_storage(size) - 1)) / STEPS;
    return (size + step - 1) / step * step;
}

static size_t class_of(size_t capacity) {
    size_t power = MAX(g_bit_storage(capacity), 3) - 1;
    return power * STEPS + (capacity >> (power - 2)) % STEPS;
}

static size_t footprint(size_t capacity) {
    return sizeof(Header) + capacity + LG_PADDING;
}

/* Linux starts a mapping on the border of a huge page if its length is a multiple of one. The excess is not touched. */
static size_t mapped_size(size_t capacity) {
    size_t size = footprint(capacity);
    return capacity < HUGE_FROM ? size : (size + HUGE_FROM - 1) / HUGE_FROM * HUGE_FROM;
}

/* Large buffers bypass malloc, whose per-thread heaps would keep them resident after we let go. */
static Header *allocate(size_t capacity) {
    size_t size = footprint(capacity);
    void *memory = capacity < MAPPED_FROM
                       ? aligned_alloc(64, size)
                       : mmap(NULL, mapped_size(capacity), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!memory || memory == MAP_FAILED)
        g_error("out of memory: cannot allocate %zu bytes", size);
    if (capacity >= HUGE_FROM)
        madvise(memory, size, MADV_HUGEPAGE);
    return memory;
}

static Header *resize(Header *header, size_t capacity) {
    void *memory = mremap(header, mapped_size(header->capacity), mapped_size(capacity), MREMAP_MAYMOVE);
    if (memory == MAP_FAILED)
        g_error("out of memory: cannot allocate %zu bytes", footprint(capacity));
    return memory;
}

static void release(Header *header) {
    if (header->capacity < MAPPED_FROM)
        free(header);
    else
        munmap(header, mapped_size(header->capacity));
}

static Header *pop_idle(LgPool *pool, size_t class) {
    Header *header = pool->idle[class];
    if (header) {
        pool->idle[class] = header->next_idle;
        pool->idle_bytes -= header->capacity;
    }
    return header;
}

/* Lets idle buffers go, largest first, until all fits in `limit`. */
static void trim(LgPool *pool, size_t limit) {
    for (size_t class = N_CLASSES; class -- > 0 && pool->idle_bytes && pool->lent + pool->idle_bytes > limit;)
        while (pool->idle[class] && pool->lent + pool->idle_bytes > limit)
            release(pop_idle(pool, class));
}

/* The rest of the budget is left for the program itself, and for what it takes from malloc. Past that, letting go of
 * what was just in use would not lower the peak, and each buffer would be mapped and cleared anew. */
static size_t most_kept(LgPool *pool) {
    size_t usual = pool->budget - CLAMP((size_t)24 << 20, pool->budget / 4, pool->budget / 2);
    pool->peak = pool->lent < usual / 4 ? 0 : MAX(pool->peak, pool->lent);
    return MAX(usual, MIN(pool->peak, pool->budget));
}

/* A slightly larger buffer is better than fresh pages. */
static Header *pop_fitting(LgPool *pool, size_t capacity) {
    size_t first = class_of(capacity), last = capacity < MAPPED_FROM ? first : MIN(first + 1, N_CLASSES - 1);
    return pop_idle(pool, pool->idle[first] ? first : last);
}

/* The idle buffer of small pages that is nearest in size, to be resized rather than let go. */
static Header *pop_resizable(LgPool *pool, size_t capacity) {
    if (capacity < MAPPED_FROM || capacity >= HUGE_FROM)
        return NULL;
    size_t own = class_of(capacity), least = class_of(MAPPED_FROM), most = class_of(HUGE_FROM) - 1;
    for (size_t distance = 1; distance <= most - least; distance++) {
        if (own + distance <= most && pool->idle[own + distance])
            return pop_idle(pool, own + distance);
        if (own - distance >= least && pool->idle[own - distance])
            return pop_idle(pool, own - distance);
    }
    return NULL;
}

LgPool *lg_pool_new(size_t budget) {
    LgPool *pool = g_new0(LgPool, 1);
    g_mutex_init(&pool->lock);
    pool->budget = budget;
    return pool;
}

void lg_pool_free(LgPool *pool) {
    g_assert(pool->lent == 0);
    trim(pool, 0);
    g_mutex_clear(&pool->lock);
    g_free(pool);
}

void *lg_pool_take(LgPool *pool, size_t size) {
    size_t capacity = round_up(size);
    g_mutex_lock(&pool->lock);
    Header *header = pop_fitting(pool, capacity);
    capacity = header ? header->capacity : capacity;
    pool->lent += capacity;
    size_t limit = most_kept(pool);
    if (!header && pool->lent + pool->idle_bytes > limit)
        header = pop_resizable(pool, capacity);
    trim(pool, limit);
    g_mutex_unlock(&pool->lock);

    if (!header || header->capacity != capacity)
        header = header ? resize(header, capacity) : allocate(capacity);
    *header = (Header){.pool = pool, .capacity = capacity};
    return header + 1;
}

void lg_pool_give(void *buffer) {
    if (!buffer)
        return;
    Header *header = (Header *)buffer - 1;
    LgPool *pool = header->pool;
    size_t class = class_of(header->capacity);

    g_mutex_lock(&pool->lock);
    pool->lent -= header->capacity;
    pool->idle_bytes += header->capacity;
    header->next_idle = pool->idle[class];
    pool->idle[class] = header;
    trim(pool, most_kept(pool));
    g_mutex_unlock(&pool->lock);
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
