lakegate_sources = files(
  'check.c', 'command.c', 'interrupt.c', 'main.c', 'mount.c', 'outcome.c', 'preview.c', 'progress.c', 'run.c',
  'functions.c', 'jobs.c', 'recover.c', 'state.c', 'trigger.c', 'unmount.c',
)
lakegate_dependencies = [fs, jobs, mapping]
