sources += files(
  'answer.c',
  'case.c',
  'description.c',
  'formats.c',
  'header.c',
  'header_checker.c',
  'limits.c',
  'limits_function.c',
  'limits_stretch.c',
  'limits_sum.c',
  'read.c',
)
