# Without Python's headers the rest is built all the same.
python = import('python').find_installation(required: get_option('wheel'))
if not python.found() or python.language_version().version_compare('<3.10')
  subdir_done()
endif
# The Python that was found is the build machine's.
if meson.is_cross_build() and not get_option('wheel')
  subdir_done()
endif

# Looked for as a file, since Meson would remember a failed compiler check after they are installed.
python_includes = python.get_variable('INCLUDEPY', '')
if not import('fs').is_file(python_includes / 'Python.h')
  assert(not get_option('wheel'), 'Python.h is missing: install python3-dev')
  subdir_done()
endif

native_sources = files(
  'native/arrays.c',
  'native/call.c',
  'native/dlpack.c',
  'native/handle.c',
  'native/job.c',
  'native/module.c',
  'native/suite.c',
  'native/reveal.c',
)

# The wheel's `halfulp` command is the program itself, inside the extension.
command_line = static_library(
  'halfulp_command_line',
  cli_sources,
  c_args: ['-Dmain=command_line_main', '-Wno-missing-prototypes'],
  include_directories: includes,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)

package_folder = python.get_install_dir(pure: false) / 'halfulp'
subdir('halfulp')
