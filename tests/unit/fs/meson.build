test('fs-lake', executable('test_lake', 'test_lake.c', 'rig.c', dependencies: fs), timeout: 120)
