fuzz_targets = files(
  'bundle.c',
  'golden.c',
  'harness.c',
  'jobs.c',
  'mappings.c',
  'model.c',
  'tensor_files.c',
  'words.c',
)
wraps = '-Wl,--wrap=mmap64,--wrap=munmap'

test(
  'fuzz_replay',
  executable(
    'replay',
    'replay.c',
    fuzz_targets,
    dependencies: [core_dependency, cmocka],
    link_args: wraps,
  ),
  args: meson.current_source_dir() / 'inputs',
  protocol: 'tap',
  env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP'},
  timeout: 600,
)

# Only `./dev fuzz` builds this, with Clang.
executable(
  'fuzzer',
  files('fuzzer.c', 'mutate.c', 'mutate_json.c', 'mutate_protobuf.c'),
  fuzz_targets,
  dependencies: core_dependency,
  c_args: '-fno-sanitize=fuzzer-no-link', # only the library's coverage guides it
  link_args: ['-fsanitize=fuzzer', wraps],
  build_by_default: false,
)
