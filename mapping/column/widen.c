#include "mapping/column/widen.h"

gssize lg_type_find_member(LgType type, LgType other, size_t index) {
    const LgMembers *members = type.members;
    for (size_t i = 0; i < members->count; i++) {
        size_t place = (index + i) % members->count; /* Most are where the other has them. */
        if (members->items[place].name == other.members->items[index].name)
            return (gssize)place;
    }
    return -1;
}

static bool widen_members(LgType a, LgType b, LgType *out) {
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(LgMember));
    g_array_append_vals(members, a.members->items, a.members->count);
    for (size_t i = 0; i < b.members->count; i++) {
        gssize place = lg_type_find_member(a, b, i);
        if (place < 0)
            g_array_append_vals(members, &b.members->items[i], 1);
        else if (!lg_type_widen(a.members->items[place].type, b.members->items[i].type,
                                &g_array_index(members, LgMember, place).type))
            return false;
    }
    *out = lg_type_nested(a.id, (const LgMember *)members->data, members->len);
    return members->len <= LG_MAX_FIELDS;
}

static unsigned whole_digits(LgType type) {
    static const unsigned digits[] = {[LG_INT8] = 3, [LG_INT16] = 5, [LG_INT32] = 10, [LG_INT64] = 19};
    return type.id == LG_DECIMAL ? (unsigned)(type.precision - type.scale) : digits[type.id];
}

bool lg_type_widen(LgType a, LgType b, LgType *out) {
    LgType low = a.id < b.id ? a : b, high = a.id < b.id ? b : a;
    *out = high;
    if (lg_type_equal(a, b) || low.id == LG_NULL)
        return true;
    if (lg_type_is_nested(high))
        return a.id == b.id && widen_members(a, b, out);
    if (high.id == LG_DECIMAL && (low.id == LG_DECIMAL || lg_type_is_integer(low))) {
        out->scale = MAX(a.scale, b.scale);
        out->precision = MAX(whole_digits(a), whole_digits(b)) + out->scale;
        return out->precision <= LG_MAX_PRECISION;
    }
    if (low.id >= LG_INT8 && high.id <= LG_DOUBLE) {
        out->id = high.id == LG_FLOAT ? LG_DOUBLE : high.id;
        return true;
    }
    out->nanos = a.nanos || b.nanos;
    return (a.id == b.id && a.local == b.local) || (low.id == LG_TEXT && high.id == LG_BINARY);
}
