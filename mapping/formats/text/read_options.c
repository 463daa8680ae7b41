#include "mapping/formats/text/read_options.h"

#define KEY(name, help)                                                                                                \
    { #name, LG_KEY_NODE, offsetof(LgTextReadOptions, name), help }

const LgKey lg_text_read_keys[] = {
    KEY(delimiter, "what separates fields"),
    KEY(quote, "what encloses a field, or none"),
    KEY(escape, "what makes the next character plain text"),
    KEY(widths, "how many characters each field of a fixed-width file has"),
    KEY(trim, "whether to drop spaces around values"),
    KEY(encoding, "the file's character set, if not UTF-8"),
    KEY(header, "the line that names the fields, or 0 for none"),
    KEY(first_data_row, "the line on which the rows start"),
    KEY(footer_rows, "how many rows at the end are not data"),
    KEY(null_values, "what stands for NULL, besides an empty cell"),
    KEY(decimal_separator, "a point or a comma"),
    KEY(thousands_separator, "what groups digits, or none"),
    KEY(date_format, "how dates are spelt, such as DD/MM/YYYY"),
    KEY(infer_types, "false leaves undeclared fields as text"),
    {"compression", LG_KEY_CHOICE, offsetof(LgTextReadOptions, compression), "the codec, if the name does not tell it",
     .choices = lg_codec_names},
    {NULL},
};
