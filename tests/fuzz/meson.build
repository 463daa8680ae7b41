# tests/fuzz/run sets that flag. Any other build gets a program that replays the files it is given.
fuzz_sources = files('exact_memory.c', 'expression.c', 'reader.c', 'target.c')
if '-fsanitize=fuzzer-no-link' in get_option('c_args')
  executable('fuzz', fuzz_sources, dependencies: mapping, link_args: '-fsanitize=fuzzer')
else
  executable('replay', fuzz_sources, 'replay.c', dependencies: mapping)
endif
