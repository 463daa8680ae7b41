/* The fuzz targets. Each takes any bytes, may refuse them, and must not crash, leak, hang or break a contract. */
#pragma once
#include "mapping/formats/format.h"

/* Both give the number of rows that came through. */
uint64_t fuzz_reader(const LgFormat *format, const uint8_t *data, size_t size);
uint64_t fuzz_expression(const uint8_t *data, size_t size);

/* Reads every byte of every value of a flat column, and checks it against its type. */
void fuzz_check_column(const LgColumn *column, size_t n_rows);

/* The target that --target=NAME chose. */
uint64_t fuzz_target(const uint8_t *data, size_t size);

int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
