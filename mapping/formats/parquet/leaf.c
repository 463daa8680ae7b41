#include "mapping/formats/parquet/leaf.h"

#include "mapping/column/cpu.h"
#include "mapping/text/print.h"

/* A page's size is a 32-bit number, and holds at least one batch. */
#define MAX_BATCH_BYTES ((size_t)1 << 30)

static const struct {
    LgParquetPhysical physical;
    LgParquetLogical logical;
    LgParquetConverted converted;
    unsigned width, bits;
} forms[] = {
    [LG_BOOLEAN] = {LG_PARQUET_BOOLEAN, LG_LOGICAL_NONE, LG_CONVERTED_NONE, 1},
    [LG_INT8] = {LG_PARQUET_INT32, LG_LOGICAL_INTEGER, LG_CONVERTED_INT_8, 4, 8},
    [LG_INT16] = {LG_PARQUET_INT32, LG_LOGICAL_INTEGER, LG_CONVERTED_INT_16, 4, 16},
    [LG_INT32] = {LG_PARQUET_INT32, LG_LOGICAL_INTEGER, LG_CONVERTED_INT_32, 4, 32},
    [LG_INT64] = {LG_PARQUET_INT64, LG_LOGICAL_INTEGER, LG_CONVERTED_INT_64, 8, 64},
    [LG_FLOAT] = {LG_PARQUET_FLOAT, LG_LOGICAL_NONE, LG_CONVERTED_NONE, 4},
    [LG_DOUBLE] = {LG_PARQUET_DOUBLE, LG_LOGICAL_NONE, LG_CONVERTED_NONE, 8},
    [LG_DECIMAL] = {LG_PARQUET_INT64, LG_LOGICAL_DECIMAL, LG_CONVERTED_DECIMAL, 8},
    [LG_TEXT] = {LG_PARQUET_BYTE_ARRAY, LG_LOGICAL_STRING, LG_CONVERTED_UTF8, 4},
    [LG_BINARY] = {LG_PARQUET_BYTE_ARRAY, LG_LOGICAL_NONE, LG_CONVERTED_NONE, 4},
    [LG_DATE] = {LG_PARQUET_INT32, LG_LOGICAL_DATE, LG_CONVERTED_DATE, 4, 32},
    [LG_TIME] = {LG_PARQUET_INT64, LG_LOGICAL_TIME, LG_CONVERTED_TIME_MICROS, 8},
    [LG_TIMESTAMP] = {LG_PARQUET_INT64, LG_LOGICAL_TIMESTAMP, LG_CONVERTED_TIMESTAMP_MICROS, 8},
};

static LgInt128 greatest_decimal(unsigned precision) {
    LgInt128 greatest = 0;
    while (precision--)
        greatest = greatest * 10 + 9;
    return greatest;
}

LgParquetLeaf lg_parquet_leaf(const LgField *field) {
    LgType type = field->type.id == LG_NULL ? (LgType){LG_TEXT} : field->type;
    LgParquetLeaf leaf = {
        .name = field->name,
        .type = type,
        .physical = forms[type.id].physical,
        .logical = forms[type.id].logical,
        .converted = type.nanos ? LG_CONVERTED_NONE : forms[type.id].converted,
        .bits = forms[type.id].bits,
        .width = forms[type.id].width,
    };
    if (type.id == LG_DECIMAL && type.precision <= 9) {
        leaf.physical = LG_PARQUET_INT32;
        leaf.width = 4;
    } else if (lg_type_storage(type) == LG_STORAGE_INT128) {
        leaf.physical = LG_PARQUET_FIXED_LEN_BYTE_ARRAY;
        while (greatest_decimal(type.precision) >> (8 * leaf.width - 1))
            leaf.width++;
    }
    return leaf;
}

LG_VECTORISED(find_furthest, (const uint64_t *values, size_t count, uint64_t start, uint64_t *out),
              (values, count, start, out)) {
    uint64_t furthest = 0;
    for (size_t i = 0; i < count; i++)
        furthest = MAX(furthest, values[i] - start);
    *out = furthest;
}

/* The first row whose value is outside least..greatest, or `n_rows`. */
static size_t find_outside(const LgColumn *column, size_t n_rows, LgInt128 least, LgInt128 greatest) {
    size_t row = 0;
    if (lg_type_storage(column->type) == LG_STORAGE_INT128) {
        const LgInt128 *values = column->values;
        while (row < n_rows && ((values[row] >= least && values[row] <= greatest) || !lg_column_is_valid(column, row)))
            row++;
        return row;
    }
    const uint64_t *values = column->values;
    uint64_t start = (uint64_t)least, span = (uint64_t)(greatest - least), furthest;
    find_furthest(values, n_rows, start, &furthest);
    if (furthest <= span)
        return n_rows;
    while (row < n_rows && (G_LIKELY(values[row] - start <= span) || !lg_column_is_valid(column, row)))
        row++;
    return row;
}

static size_t find_misfit(const LgParquetLeaf *leaf, const LgColumn *column, size_t n_rows) {
    bool decimal = leaf->type.id == LG_DECIMAL;
    LgInt128 greatest = decimal ? greatest_decimal(leaf->type.precision) : ((LgInt128)1 << (leaf->bits - 1)) - 1;
    return find_outside(column, n_rows, -greatest - !decimal, greatest);
}

static void check_range(const LgParquetLeaf *leaf, LgContext *context, LgColumn column, size_t n_rows) {
    /* A dictionary's rows fit if all of its entries do. */
    if (column.form == LG_DICTIONARY && column.dictionary_id && column.n_entries <= 4 * n_rows) {
        LgColumn entries = {column.type, LG_FLAT, column.values, column.valid};
        if (find_misfit(leaf, &entries, column.n_entries) == column.n_entries)
            return;
    }
    lg_column_flatten(context, &column, n_rows);
    size_t row = find_misfit(leaf, &column, n_rows);
    if (row == n_rows)
        return;
    char text[LG_PRINT_MAX];
    size_t length = lg_print_value(leaf->type, (char *)column.values + row * lg_type_width(leaf->type), text);
    lg_context_stop(context, LG_ERROR_DATA,
                    "field \"%s\": %.*s does not fit Parquet's %s\n  cast the field to a wider type, or to text",
                    leaf->name, (int)length, text, lg_type_name(leaf->type).text);
}

static void check_micros(const LgParquetLeaf *leaf, LgContext *context, LgColumn column, size_t n_rows) {
    lg_column_flatten(context, &column, n_rows);
    const int64_t *values = column.values;
    size_t row = 0;
    while (row < n_rows && (values[row] % LG_NANOS_PER_MICRO == 0 || !lg_column_is_valid(&column, row)))
        row++;
    if (row == n_rows)
        return;
    char text[LG_PRINT_MAX];
    size_t length = lg_print_value(column.type, &values[row], text);
    lg_context_stop(context, LG_ERROR_DATA,
                    "field \"%s\": %.*s is finer than a microsecond, and Spark and Fabric do not read nanoseconds\n"
                    "  to write them all the same, set nanoseconds: true on the target",
                    leaf->name, (int)length, text);
}

static size_t sum_lengths(const LgColumn *column, size_t n_rows) {
    const LgView *views = column->values;
    size_t sum = 0;
    if (column->form == LG_DICTIONARY)
        for (size_t row = 0; row < n_rows; row++)
            sum += views[column->indexes[row]].length;
    else
        for (size_t row = 0; row < n_rows; row++)
            sum += views[row].length;
    return sum;
}

size_t lg_parquet_leaf_admit(const LgParquetLeaf *leaf, LgContext *context, const LgColumn *column, size_t n_rows) {
    size_t size = n_rows * leaf->width;
    if (leaf->physical == LG_PARQUET_BYTE_ARRAY)
        size += sum_lengths(column, n_rows);
    else if (leaf->to_micros)
        check_micros(leaf, context, *column, n_rows);
    else if (leaf->type.id == LG_DECIMAL || (leaf->bits && leaf->bits < 64))
        check_range(leaf, context, *column, n_rows);
    if (size > MAX_BATCH_BYTES)
        lg_context_stop(context, LG_ERROR_DATA,
                        "field \"%s\": %zu neighbouring values hold over 1 GiB, which is too much for a Parquet page\n"
                        "  shorten the values, or leave the field out",
                        leaf->name, n_rows);
    return size;
}
