sources += files(
  'explain.c',
)
