test('print', executable('test_print', 'test_print.c', dependencies: mapping))
test('parquet writer', executable('test_parquet_writer', 'test_parquet_writer.c', dependencies: mapping))
