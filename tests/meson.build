# The AVX-512 level's source and width in generic instructions, so that any processor tests it.
eight_lanes = static_library(
  'kernels_eight_lanes',
  kernel_sources,
  c_args: ['-DHU_LEVEL=eight_lanes', '-DHU_LANES=8', '-Wno-psabi'],
  override_options: ['optimization=1'], # splitting the vectors is slow to optimise
  include_directories: includes,
)
test_support = static_library(
  'test_support',
  files(
    'support/case_job.c',
    'support/cases.c',
    'support/levels.c',
    'support/random_arrays.c',
    'support/rational.c',
  ),
  dependencies: [core_dependency, cmocka],
  link_with: eight_lanes,
)

test_programs = {
  'api_context': files('api/context.c'),
  'elementwise_bounds': files('ops/elementwise/bounds.c'),
  'elementwise_engines': files('ops/elementwise/engines.c'),
  'ops_window': files('ops/window.c'),
  'audit_kernels': files('audit/kernels.c'),
  'audit_overall': files('audit/overall.c'),
  'audit_reveal': files('audit/reveal.c'),
  'audit_working': files('audit/working.c'),
  'oracle_engines': files('oracle/engines.c'),
  'oracle_named_orders': files('oracle/named_orders.c'),
  'oracle_numbers': files('oracle/numbers.c'),
  'oracle_orders': files('oracle/orders.c'),
  'oracle_replay': files('oracle/replay.c'),
  'oracle_room': files('io/scratch.c', 'oracle/room.c'),
  'oracle_tiers': files('oracle/tiers.c'),
  'oracle_words': files('oracle/words.c'),
}
subdir('bench')
subdir('faults')
subdir('fuzz')
subdir('io')
subdir('ops/normalize')
subdir('cuda_check')

foreach name, program_sources : test_programs
  test(
    name,
    executable(
      name,
      program_sources,
      dependencies: [core_dependency, cmocka],
      link_with: test_support,
    ),
    protocol: 'tap',
    env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP'},
    timeout: 600,
  )
endforeach
