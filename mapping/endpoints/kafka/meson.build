if rdkafka.found()
  mapping_sources += files('source.c')

  mapping_sources += files('avro_fit.c', 'avro_messages.c', 'avro_spec.c', 'avro_versions.c', 'target.c')
else
  mapping_sources += files('absent.c')
endif
