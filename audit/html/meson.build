sources += files(
  'by_layer.c',
  'figures.c',
  'gallery.c',
  'map.c',
  'markup.c',
  'page.c',
  'portrait.c',
  'style.c',
)
