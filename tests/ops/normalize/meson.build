test_programs += {
  'normalize_bounds': files('bounds.c'),
  'normalize_engines': files('engines.c'),
}
