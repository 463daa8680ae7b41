rdkafka = dependency('rdkafka', version: '>=1.8', required: get_option('kafka'))
kafka_sources = files('settings.c')
if rdkafka.found()
  connectors_dependencies += rdkafka.partial_dependency(compile_args: true)
  kafka_sources += files('client.c', 'consumer.c', 'library.c', 'producer.c', 'registry.c')
else
  kafka_sources += files('absent.c')
endif
