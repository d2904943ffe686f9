sources += files(
  'list.c',
  'strided_slice.c',
)
