# The program itself, as a function that a test can call many times.
program_as_function = static_library(
  'program_as_function',
  cli_sources,
  c_args: ['-Dmain=command_line_main', '-Wno-missing-prototypes'],
  include_directories: includes,
)

wrapped = {
  'sweep': [
    'close', 'link', 'mkdir', 'mmap64', 'munmap', 'open64', 'pthread_create', 'raise', 'rename',
    'write', 'hu_alloc', 'hu_alloc_zeroed', 'hu_check_cancelled', 'hu_context_new',
    'hu_report_progress', 'hu_reserve', 'zip_fopen_index',
  ],
  'threads': ['hu_parallel'],
}
fault_sources = {
  'sweep': files('calls.c', 'faults.c', 'heap.c', 'modes.c', 'outcome.c', 'sweep.c'),
  'threads': files('outcome.c', 'threads.c'),
}

# They stand in for glibc's malloc, and wrap its functions by their names there.
if cc.has_function('__libc_malloc')
  foreach name, functions : wrapped
    executable(
      'faults_' + name,
      fault_sources[name],
      dependencies: core_dependency,
      link_with: program_as_function,
      link_args: '-Wl,--wrap=' + ',--wrap='.join(functions),
    )
  endforeach
endif
