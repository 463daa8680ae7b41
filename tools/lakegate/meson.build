lakegate_sources = files(
  'check.c', 'command.c', 'interrupt.c', 'main.c', 'mount.c', 'outcome.c', 'preview.c', 'progress.c', 'run.c',
  'unmount.c',
)
lakegate_dependencies = [fs, jobs, mapping]

# Lets each command be used while the code behind another is still missing.
lakegate_dependencies += declare_dependency(link_args: ['-Wl,--warn-unresolved-symbols,--export-dynamic,-z,lazy'])
