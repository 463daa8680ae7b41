test('csv-reader', executable('test_csv_reader', 'test_csv_reader.c', dependencies: mapping))
