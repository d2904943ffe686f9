sources += files('outline.c', 'svg.c', 'tree.c')
