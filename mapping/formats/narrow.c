#include "mapping/formats/narrow.h"

#include <string.h>

#include "mapping/column/cpu.h"

#define CONVERT(To, to, From, from, count)                                                                             \
    for (size_t i = 0; i < (count); i++)                                                                               \
    ((To *)(to))[i] = (To)((const From *)(from))[i]

LG_VECTORISED(pack, (LgArena * arena, const int64_t *numbers, size_t count, LgNarrow *out),
              (arena, numbers, count, out)) {
    uint64_t changes = 0; /* A bit is set where some number's bit differs from the one below it. */
    for (size_t i = 0; i < count; i++)
        changes |= (uint64_t)numbers[i] ^ (uint64_t)numbers[i] << 1;
    unsigned width = changes >> 32 ? 8 : changes >> 16 ? 4 : changes >> 8 ? 2 : 1;
    void *data = lg_arena_take(arena, count * width);
    if (width == 1)
        CONVERT(int8_t, data, int64_t, numbers, count);
    else if (width == 2)
        CONVERT(int16_t, data, int64_t, numbers, count);
    else if (width == 4)
        CONVERT(int32_t, data, int64_t, numbers, count);
    else
        memcpy(data, numbers, count * width);
    *out = (LgNarrow){data, width};
}

LgNarrow lg_narrow(LgArena *arena, const int64_t *numbers, size_t count) {
    LgNarrow narrow;
    pack(arena, numbers, count, &narrow);
    return narrow;
}

LG_VECTORISED(widen, (LgNarrow narrow, size_t count, int64_t *numbers), (narrow, count, numbers)) {
    if (narrow.width == 1)
        CONVERT(int64_t, numbers, int8_t, narrow.data, count);
    else if (narrow.width == 2)
        CONVERT(int64_t, numbers, int16_t, narrow.data, count);
    else
        CONVERT(int64_t, numbers, int32_t, narrow.data, count);
}

const int64_t *lg_narrow_widen(LgArena *arena, LgNarrow narrow, size_t count) {
    if (narrow.width == sizeof(int64_t))
        return narrow.data;
    int64_t *numbers = lg_arena_new(arena, int64_t, count);
    widen(narrow, count, numbers);
    return numbers;
}
