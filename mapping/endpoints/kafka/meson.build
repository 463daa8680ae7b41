if rdkafka.found()
  mapping_sources += files('source.c', 'source_metadata.c', 'source_offsets.c', 'source_reader.c')
  mapping_sources += files('source_slices.c', 'source_spec.c', 'source_values.c')

  mapping_sources += files('avro_fit.c', 'avro_messages.c', 'avro_spec.c', 'avro_versions.c')
  mapping_sources += files('target.c', 'target_envelope.c', 'target_value.c')
else
  mapping_sources += files('absent.c')
endif
