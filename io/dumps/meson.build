sources += files('dump.c')
