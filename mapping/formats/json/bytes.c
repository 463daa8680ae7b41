#include "mapping/formats/json/bytes.h"

#include "mapping/column/cpu.h"

bool lg_json_has_vectors;

__attribute__((constructor)) static void choose_instructions(void) {
    lg_json_has_vectors = lg_vectors() != LG_VECTORS_NONE;
}
