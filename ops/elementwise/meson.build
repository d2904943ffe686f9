sources += files(
  'evaluate.c',
  'infer.c',
  'liberties.c',
  'limits.c',
  'list.c',
  'traversal.c',
)
