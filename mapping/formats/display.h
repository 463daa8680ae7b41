/* A writer for a few rows that a person will look at. It holds every row until the end. */
#pragma once
#include "mapping/formats/writer.h"

/* Aligned columns under each field's name and type. Control characters are shown as escapes, and long values cut. */
LgWriter *lg_display_as_table(const LgWriteRequest *request);
