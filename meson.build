project(
  'halfulp',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=0.61',
  default_options: ['c_std=c11', 'buildtype=release', 'warning_level=2', 'b_ndebug=if-release'],
)

cc = meson.get_compiler('c')

# The proofs count every rounding, so the compiler may not fuse or reorder arithmetic. Tensor
# memory is read both as values and as bits.
add_project_arguments(
  '-D_GNU_SOURCE',
  '-ffp-contract=off',
  '-fno-fast-math',
  '-fno-math-errno',
  '-fno-strict-aliasing',
  cc.get_supported_arguments(
    '-Wshadow',
    '-Wconversion',
    '-Wformat=2',
    '-Wmissing-prototypes',
    '-Wstrict-prototypes',
    '-Wvla',
    '-Wno-missing-field-initializers',
  ),
  language: 'c',
)

# GCC 12.2 drops the rounding of (double)(float)x where it makes a vector of two such statements.
if cc.get_id() == 'gcc'
  add_project_arguments('-fno-tree-slp-vectorize', language: 'c')
endif

includes = include_directories('.', 'include')
gmp = dependency('gmp')
mpfr = dependency('mpfr', version: '>=4.0')
libm = cc.find_library('m', required: false)
dependencies = [
  mpfr,
  gmp,
  libm,
  dependency('threads'),
  dependency('jansson'),
  dependency('libjpeg'),
  dependency('libpng'),
  dependency('libzip'),
  dependency('nettle'),
]

sources = []
core_arguments = []
subdir('oracle')
subdir('ops')
subdir('io')
subdir('audit')
subdir('cuda_check')
subdir('golden')
subdir('api')

# Everything in one archive: the program and the tests link it, and the shared library wraps it.
core = static_library(
  'halfulp_core',
  sources,
  c_args: core_arguments,
  link_whole: kernel_libraries,
  include_directories: includes,
  dependencies: dependencies,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
core_dependency = declare_dependency(
  link_with: core,
  include_directories: includes,
  dependencies: dependencies,
)

subdir('cli')
program = executable(
  'halfulp',
  cli_sources,
  dependencies: core_dependency,
  install: not get_option('wheel'),
)

subdir('python')
if get_option('wheel')
  subdir_done()
endif

library = shared_library(
  'halfulp',
  link_whole: core,
  dependencies: dependencies,
  version: meson.project_version(),
  install: true,
)
install_headers('include/halfulp.h')
import('pkgconfig').generate(
  name: 'halfulp',
  description: 'Correctly rounded neural-network operators, and verdicts on other results',
  libraries: ['-L${libdir}', '-lhalfulp'],
)

# A cross build that has no emulator goes without it.
if meson.can_run_host_binaries()
  custom_target(
    'halfulp.1',
    output: 'halfulp.1',
    command: executable(
      'man_page',
      'cli/man_page.c',
      objects: program.extract_objects(cli_tables),
      dependencies: core_dependency,
    ),
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man1',
  )
endif

executable('example_mean', 'golden/examples/mean.c', include_directories: includes, link_with: library)

cmocka = dependency('cmocka', required: get_option('tests'))
if cmocka.found()
  subdir('tests')
endif
