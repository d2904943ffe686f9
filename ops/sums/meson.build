sources += files(
  'avg_pool.c',
  'conv.c',
  'gemm.c',
  'list.c',
  'matmul.c',
  'reduce.c',
)
