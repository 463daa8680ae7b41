#include "mapping/expr/growing.h"

#include <string.h>

#include "mapping/expr/eval.h"

static size_t room_for(LgView text) {
    return text.length / 4 + 16;
}

static LgGrowing place(char *memory, LgView text, void *box) {
    size_t room = room_for(text);
    char *start = memcpy(memory + room, text.data, text.length);
    return (LgGrowing){start, start + text.length, room, room, box};
}

LgView lg_growing_set(LgGrowing *growing, LgArena *arena, LgView text) {
    *growing = place(lg_arena_take(arena, text.length + room_for(text) * 2), text, NULL);
    return (LgView){growing->start, text.length};
}

void lg_growing_box(LgGrowing *growing, LgArena *arena) {
    LgView text = {growing->start, growing->end - growing->start};
    void *box = g_atomic_rc_box_alloc(text.length + room_for(text) * 2 + LG_PADDING);
    *growing = place(box, text, box);
    lg_arena_share(arena, box);
    g_atomic_rc_box_release(box);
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
    *growing = (LgGrowing){growing->start - before, growing->end + after, growing->before - before,
                           growing->after - after, growing->box};
    *joined = (LgView){text.data - before, before + text.length + after};
    return true;
}
