sources += files(
  'accumulator.c',
  'base/ambient.c',
  'base/context.c',
  'base/memory.c',
  'base/names.c',
  'base/parallel.c',
  'base/parse.c',
  'base/room.c',
  'base/text.c',
  'convert.c',
  'dtype.c',
  'elementary/definitions.c',
  'elementary/discrete.c',
  'elementary/imitation.c',
  'elementary/rounding.c',
  'elementary/shortcut.c',
  'exact.c',
  'fast/block.c',
  'fast/direct.c',
  'fast/evaluate.c',
  'fast/gather.c',
  'fast/levels.c',
  'fast/plan.c',
  'fast/refine.c',
  'fast/running.c',
  'fast/stencil.c',
  'fast/survey.c',
  'fast/tile.c',
  'fast/walk.c',
  'fast/wide.c',
  'fast/worker.c',
  'format.c',
  'literal.c',
  'order.c',
  'orders/build.c',
  'orders/catalogue.c',
  'orders/chosen.c',
  'orders/cores.c',
  'orders/fit.c',
  'orders/lanes.c',
  'orders/named.c',
  'orders/program.c',
  'orders/stored.c',
  'piece.c',
  'reference.c',
  'replay.c',
  'sort.c',
  'strided.c',
  'sum.c',
  'tensor.c',
  'terms.c',
  'ulp.c',
  'working.c',
)

kernel_sources = files(
  'elementary/kernels/convert.c',
  'elementary/kernels/table.c',
  'fast/kernels/chain.c',
  'fast/kernels/compare.c',
  'fast/kernels/fold.c',
  'fast/kernels/load.c',
  'fast/kernels/multiply.c',
  'fast/kernels/replay.c',
  'fast/kernels/rows.c',
  'fast/kernels/settle.c',
  'fast/kernels/sort.c',
  'fast/kernels/study.c',
  'fast/kernels/table.c',
  'fast/kernels/tally.c',
  'fast/kernels/words.c',
)

# Only these files get instruction-set flags, so the rest runs on any processor.
cpu_levels = {'portable': ['-DHU_LANES=2']}
if host_machine.cpu_family() == 'x86_64'
  cpu_levels += {
    'avx2': ['-DHU_LANES=4', '-mavx2', '-mfma'],
    'avx512': ['-DHU_LANES=8', '-mavx2', '-mfma', '-mavx512f', '-mavx512dq', '-mavx512vl'],
  }
endif

kernel_libraries = []
foreach level, flags : cpu_levels
  kernel_libraries += static_library(
    'kernels_' + level,
    kernel_sources,
    c_args: ['-DHU_LEVEL=' + level] + flags,
    include_directories: includes,
    gnu_symbol_visibility: 'hidden',
    pic: true,
  )
endforeach
