sources += files(
  'divisor.c',
  'explain.c',
  'inferred.c',
  'places.c',
  'source.c',
  'source_lattice.c',
  'source_lists.c',
  'source_terms.c',
)
