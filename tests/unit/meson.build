# Each area declares its C tests, with test(), in its own folder.
foreach area : ['common', 'connectors', 'fs', 'jobs', 'mapping', 'writers']
  if import('fs').exists(area / 'meson.build')
    subdir(area)
  endif
endforeach
