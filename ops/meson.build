sources += files(
  'attribute.c',
  'call.c',
  'graph.c',
  'index.c',
  'mode.c',
  'node.c',
  'ordered.c',
  'registry.c',
  'schedule.c',
  'sweep.c',
  'window.c',
)
subdir('elementwise')
subdir('moves')
subdir('normalize')
subdir('rivals')
subdir('sums')
