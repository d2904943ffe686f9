cli_sources = files('arguments.c', 'commands.c', 'golden.c', 'help.c', 'main.c', 'terminal.c')
