test('connectors-wire', executable('test_wire', 'test_wire.c', dependencies: connectors),
  env: {'LAKEGATE_SHARED': meson.project_source_root() / '../shared'})
test('connectors-config', executable('test_config', 'test_config.c', dependencies: connectors))
test('connectors-local', executable('test_local', 'test_local.c', dependencies: connectors))

# It needs a store, which tests/connectors gives it.
executable('store_contract', 'store_contract.c', dependencies: connectors)
executable('store_driver', 'store_driver.c', dependencies: connectors)
