test('print', executable('test_print', 'test_print.c', dependencies: mapping))
