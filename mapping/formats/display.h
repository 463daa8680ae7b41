/* Writers for a few rows that a person will look at. They hold every row until the end. */
#pragma once
#include "mapping/formats/writer.h"

/* Aligned columns under each field's name and type. Control characters are shown as escapes, and long values cut. */
LgWriter *lg_display_as_table(const LgWriteRequest *request);

/* One object a line. Numbers are exact; binary is hexadecimal text. */
LgWriter *lg_display_as_json_lines(const LgWriteRequest *request);
