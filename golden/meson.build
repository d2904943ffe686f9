sources += files(
  'case.c',
)
