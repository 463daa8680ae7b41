/* Choosing each field's type and spelling from the evidence. */
#pragma once
#include "mapping/formats/text/evidence.h"

typedef struct {
    LgFieldReading reading;
    LgEvidence evidence;
    bool ambiguous; /* Two ways suit it and may give different values, so `reading` must not be used. */
} LgTextField;

typedef struct {
    bool whole;      /* The evidence is of all the input. */
    bool semicolons; /* They delimit it, as they do where decimals have commas. */
} LgInferenceScope;

/* Sets each field's reading, and adds to `notes` the spellings that were worked out. */
void lg_infer(LgTextField *fields, size_t count, LgInferenceScope scope, GPtrArray *notes);

/* Says, of an ambiguous field, what is in doubt and which key settles it. The caller frees it. */
char *lg_infer_explain_doubt(const LgTextField *field);
