sources += files(
  'attribute.c',
  'call.c',
  'graph.c',
  'index.c',
  'mode.c',
  'node.c',
  'registry.c',
  'run.c',
  'schedule.c',
  'window.c',
)
subdir('elementwise')
subdir('moves')
subdir('normalize')
subdir('sums')
