sources += files('conform.c', 'dump.c')
