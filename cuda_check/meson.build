sources += files(
  'device.c',
  'graph.c',
  'kernel_image.c',
  'own_arguments.c',
  'own_orders.c',
  'own_replay.c',
  'own_rows.c',
  'problem.c',
  'selection.c',
  'self_test.c',
  'shared_library.c',
  'table.c',
  'trial.c',
  'trial_order.c',
)
dependencies += cc.find_library('dl', required: false)
subdir('vendor')

nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: get_option('cuda'))
nvcc_flags = ['-I' + meson.project_source_root(), '--fmad=false', '--ftz=false']
has_kernels = false
if nvcc.found()
  # An nvcc that cannot work here, say with this host compiler, must not stop the rest of the build.
  kernels = files('kernels/kernels.cu')
  listed = run_command(nvcc, '--list-gpu-arch', check: false)
  tried = run_command(nvcc, nvcc_flags, '--ptx', '-o', '/dev/null', kernels, check: false)
  has_kernels = listed.returncode() == 0 and tried.returncode() == 0
  if not has_kernels and get_option('cuda').enabled()
    error('nvcc cannot compile the GPU kernels: ' + listed.stderr() + tried.stderr())
  elif not has_kernels
    warning('building without the GPU kernels, since nvcc fails: ' + listed.stderr() + tried.stderr())
  endif
endif

if has_kernels
  # Machine code for each generation that this nvcc knows, and the oldest one's PTX for all others.
  targets = []
  foreach card : ['70', '75', '80', '89', '90', '100', '120']
    if 'compute_' + card in listed.stdout().split()
      if targets.length() == 0
        targets += '--generate-code=arch=compute_@0@,code=compute_@0@'.format(card)
      endif
      targets += '--generate-code=arch=compute_@0@,code=sm_@0@'.format(card)
    endif
  endforeach
  kernel_image = custom_target(
    'kernels.fatbin',
    input: kernels,
    output: 'kernels.fatbin',
    depend_files: files(
      'kernels/arguments.h',
      'kernels/exact.cuh',
      'kernels/replay.cuh',
      'kernels/terms.cuh',
    ),
    command: [nvcc, nvcc_flags, targets, '--fatbin', '--threads=0', '-o', '@OUTPUT@', '@INPUT@']
    + (get_option('werror') ? ['--Werror=all-warnings'] : []),
  )
  sources += custom_target(
    'kernel_image_words.h',
    input: kernel_image,
    output: 'kernel_image_words.h',
    command: [find_program('../tools/embed.py'), '@INPUT@', 'kernel_image_words', '@OUTPUT@'],
  )
  core_arguments += '-DHU_HAS_KERNEL_IMAGE'
endif
summary('GPU kernels', has_kernels, bool_yn: true)
