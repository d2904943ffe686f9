sources += files('cells.c', 'column.c', 'delimiter.c', 'encoding.c', 'spelling.c')
