#include "mapping/expr/growing.h"

#include <string.h>

#include "mapping/expr/eval.h"

LgView lg_growing_set(LgGrowing *growing, LgArena *arena, LgView text) {
    size_t room = text.length / 4 + 16;
    char *start = (char *)lg_arena_take(arena, text.length + room * 2) + room;
    memcpy(start, text.data, text.length);
    *growing = (LgGrowing){start, start + text.length, room, room};
    return (LgView){start, text.length};
}

bool lg_growing_holds(const LgGrowing *growing, LgView text) {
    return (uintptr_t)text.data >= (uintptr_t)growing->start &&
           (uintptr_t)text.data + text.length <= (uintptr_t)growing->end;
}

static size_t length_of(const LgColumn *parts, size_t count) {
    size_t length = 0;
    for (size_t i = 0; i < count; i++)
        length += lg_view_or_empty(&parts[i], 0).length;
    return length;
}

static void copy_parts(char *out, const LgColumn *parts, size_t count) {
    for (size_t i = 0; i < count; i++) {
        LgView part = lg_view_or_empty(&parts[i], 0);
        out = mempcpy(out, part.data, part.length);
    }
}

bool lg_growing_join(LgGrowing *growing, const LgColumn *parts, size_t n_parts, LgView *joined) {
    size_t own = 0;
    while (own < n_parts && !lg_growing_holds(growing, lg_view_or_empty(&parts[own], 0)))
        own++;
    if (own == n_parts)
        return false;
    LgView text = lg_view_at(&parts[own], 0);
    size_t n_later = n_parts - own - 1, before = length_of(parts, own), after = length_of(parts + own + 1, n_later);
    if (before > (text.data == growing->start ? growing->before : 0) ||
        after > (text.data + text.length == growing->end ? growing->after : 0))
        return false;
    copy_parts(growing->start - before, parts, own);
    copy_parts(growing->end, parts + own + 1, n_later);
    *growing =
        (LgGrowing){growing->start - before, growing->end + after, growing->before - before, growing->after - after};
    *joined = (LgView){text.data - before, before + text.length + after};
    return true;
}
