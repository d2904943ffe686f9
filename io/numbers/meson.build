sources += files(
  'cells.c',
  'column.c',
  'delimiter.c',
  'encoding.c',
  'printed.c',
  'spelling.c',
  'totals.c',
)
