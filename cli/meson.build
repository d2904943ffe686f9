cli_tables = files('arguments.c', 'commands.c', 'golden.c', 'help_text.c')
cli_sources = cli_tables + files('help.c', 'main.c', 'terminal.c')
