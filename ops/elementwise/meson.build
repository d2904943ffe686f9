sources += files(
  'list.c',
)
