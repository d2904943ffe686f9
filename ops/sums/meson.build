sources += files(
  'avg_pool.c',
  'conv.c',
  'list.c',
  'matmul.c',
  'reduce.c',
)
