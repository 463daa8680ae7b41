fs_sources += files('control.c', 'reports.c', 'saved.c')
fs_dependencies += [jobs]
