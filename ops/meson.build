sources += files(
  'attribute.c',
  'call.c',
  'graph.c',
  'index.c',
  'node.c',
  'registry.c',
  'window.c',
)
subdir('elementwise')
subdir('moves')
subdir('normalize')
subdir('sums')
