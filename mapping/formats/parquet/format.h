/* The numbers that the Parquet format assigns. */
#pragma once
#include <glib.h>

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN); /* Numbers are copied to and from the file as they lie in memory. */

#define LG_PARQUET_MAGIC "PAR1"
#define LG_PARQUET_MAGIC_LENGTH 4

typedef enum {
    LG_THRIFT_STOP = 0,
    LG_THRIFT_TRUE = 1,
    LG_THRIFT_FALSE = 2,
    LG_THRIFT_I8 = 3,
    LG_THRIFT_I32 = 5,
    LG_THRIFT_I64 = 6,
    LG_THRIFT_BINARY = 8,
    LG_THRIFT_LIST = 9,
    LG_THRIFT_STRUCT = 12,
} LgThriftType;

typedef enum {
    LG_PARQUET_BOOLEAN = 0,
    LG_PARQUET_INT32 = 1,
    LG_PARQUET_INT64 = 2,
    LG_PARQUET_FLOAT = 4,
    LG_PARQUET_DOUBLE = 5,
    LG_PARQUET_BYTE_ARRAY = 6,
    LG_PARQUET_FIXED_LEN_BYTE_ARRAY = 7,
} LgParquetPhysical;

typedef enum {
    LG_LOGICAL_NONE = 0,
    LG_LOGICAL_STRING = 1,
    LG_LOGICAL_MAP = 2,
    LG_LOGICAL_LIST = 3,
    LG_LOGICAL_DECIMAL = 5,
    LG_LOGICAL_DATE = 6,
    LG_LOGICAL_TIME = 7,
    LG_LOGICAL_TIMESTAMP = 8,
    LG_LOGICAL_INTEGER = 10,
} LgParquetLogical;

typedef enum {
    LG_CONVERTED_NONE = -1,
    LG_CONVERTED_UTF8 = 0,
    LG_CONVERTED_MAP = 1,
    LG_CONVERTED_LIST = 3,
    LG_CONVERTED_DECIMAL = 5,
    LG_CONVERTED_DATE = 6,
    LG_CONVERTED_TIME_MICROS = 8,
    LG_CONVERTED_TIMESTAMP_MICROS = 10,
    LG_CONVERTED_INT_8 = 15,
    LG_CONVERTED_INT_16 = 16,
    LG_CONVERTED_INT_32 = 17,
    LG_CONVERTED_INT_64 = 18,
} LgParquetConverted;

typedef enum { LG_PARQUET_MICROS = 2, LG_PARQUET_NANOS = 3 } LgParquetUnit;
typedef enum { LG_PARQUET_REQUIRED = 0, LG_PARQUET_OPTIONAL = 1, LG_PARQUET_REPEATED = 2 } LgParquetRepetition;
typedef enum {
    LG_PARQUET_PLAIN = 0,
    LG_PARQUET_PLAIN_DICTIONARY = 2,
    LG_PARQUET_RLE = 3,
    LG_PARQUET_RLE_DICTIONARY = 8,
} LgParquetEncoding;
typedef enum {
    LG_PARQUET_UNCOMPRESSED = 0,
    LG_PARQUET_SNAPPY = 1,
    LG_PARQUET_GZIP = 2,
    LG_PARQUET_BROTLI = 4,
    LG_PARQUET_ZSTD = 6,
    LG_PARQUET_LZ4_RAW = 7,
} LgParquetCodec;
typedef enum { LG_PARQUET_DATA_PAGE = 0, LG_PARQUET_DICTIONARY_PAGE = 2 } LgParquetPageType;
