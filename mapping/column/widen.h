/* The one type for a field that different files store differently. */
#pragma once
#include "mapping/column/type.h"

/* False if no type means the same as both. A struct gets the members of either. */
bool lg_type_widen(LgType a, LgType b, LgType *out);

/* The position among the members of `type` of the one that answers to member `index` of `other`, or -1. */
gssize lg_type_find_member(LgType type, LgType other, size_t index);
