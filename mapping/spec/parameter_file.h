/* A parameter file in Informatica's form: name=value lines under [sections].
 * Errors: LG_ERROR_USAGE, beginning with file:line, or the store's. */
#pragma once
#include "mapping/spec/location.h"
#include "mapping/spec/parameters.h"

#define LG_PARAMETER_FILE_MAX_BYTES (16 << 20)

typedef struct LgParameterFile LgParameterFile;

LgParameterFile *lg_parameter_file_load(const LgLocation *location, GCancellable *cancel, GError **error);
void lg_parameter_file_free(LgParameterFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgParameterFile, lg_parameter_file_free)

/* Offers the values in the section of `mapping`, unless that is NULL, and then the global ones. A blank value gives
 * way to every other source, so those are offered apart, with `blanks`. */
gboolean lg_parameter_file_offer(const LgParameterFile *file, const char *mapping, bool blanks,
                                 LgParameters *parameters, GError **error);
