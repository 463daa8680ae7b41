test('csv-reader', executable('test_csv_reader', 'test_csv_reader.c', dependencies: mapping))
test('codecs', executable('test_codecs', 'test_codecs.c', dependencies: mapping))
test('text-short-cuts', executable('test_text_short_cuts', 'test_text_short_cuts.c', dependencies: mapping))
