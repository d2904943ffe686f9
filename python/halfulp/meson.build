# One binary serves every Python from 3.10 on. Meson's own `limited_api` needs 1.3.
native = shared_module(
  '_native',
  native_sources,
  name_prefix: '',
  name_suffix: 'abi3.so',
  c_args: ['-DPy_LIMITED_API=0x030A0000', '-isystem' + python_includes],
  link_with: command_line,
  link_args: cc.get_supported_link_arguments('-Wl,--exclude-libs,ALL'),
  dependencies: core_dependency,
  gnu_symbol_visibility: 'hidden',
  install: get_option('wheel'),
  install_dir: package_folder,
)

# For type checkers and editors, which do not see the functions that ops.py makes.
custom_target(
  'ops.pyi',
  output: 'ops.pyi',
  command: [python, '-I', files('_signatures.py'), program, '@OUTPUT@'],
  build_by_default: true,
  install: get_option('wheel'),
  install_dir: package_folder,
)

if get_option('wheel')
  caches = run_command(
    python,
    '-Ic',
    'import os, pathlib, sys; os.chdir(sys.argv[1]); print(*pathlib.Path().rglob("__pycache__"))',
    meson.current_source_dir(),
    check: true,
  )
  install_subdir(
    meson.current_source_dir(),
    install_dir: python.get_install_dir(pure: false),
    exclude_files: 'meson.build',
    exclude_directories: caches.stdout().split(),
  )
else
  configure_file(
    input: '../checkout.py.in',
    output: '__init__.py',
    configuration: {'SOURCE': meson.current_source_dir()},
  )
endif
