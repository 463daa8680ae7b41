rig = files('rig.c', 'memory.c')
test('fs-lake', executable('test_lake', 'test_lake.c', rig, dependencies: fs), timeout: 120)
test('fs-model', executable('test_model', 'test_model.c', 'model.c', rig, dependencies: fs), timeout: 120)
