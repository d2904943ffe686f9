sources += files(
  'axes.c',
  'divisors.c',
  'functions.c',
  'layouts.c',
  'offers.c',
  'products.c',
  'slices.c',
  'windows.c',
)
