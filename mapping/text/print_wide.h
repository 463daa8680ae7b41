/* lg_print_doubles() for processors with LG_VECTORS_AVX512. */
#pragma once
#include "mapping/text/print_many.h"

char *lg_print_doubles_avx512(const double *values, size_t count, char *out, LgView *texts);
