sources += files(
  'avg_pool.c',
  'conv.c',
  'conv_transpose.c',
  'cumsum.c',
  'gemm.c',
  'integers.c',
  'list.c',
  'matmul.c',
  'reduce.c',
)
