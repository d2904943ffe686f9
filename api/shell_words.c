#include "api/shell_words.h"

#include <string.h>

void hu_add_shell_word(hu_text *command, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:,=@%";
    hu_text clean = {.ctx = command->ctx};
    hu_text_append_clean(&clean, word);
    const bool is_shown = strcmp(hu_text_string(&clean), word) == 0;
    hu_text_free(&clean);
    const bool is_plain = word[0] && word[strspn(word, plain)] == '\0';
    hu_text_printf(command, " %s", is_plain ? "" : is_shown ? "'" : "$'");
    for (const char *c = word; *c; c++) {
        if (!is_shown && !strchr(plain, *c))
            hu_text_printf(command, "\\%03o", (unsigned char)*c);
        else if (*c == '\'')
            hu_text_printf(command, "'\\''");
        else
            hu_text_printf(command, "%c", *c);
    }
    hu_text_printf(command, "%s", is_plain ? "" : "'");
}

/* A value that starts with '-' would be taken for a flag. */
void hu_add_shell_flag(hu_text *command, const char *flag, const char *value)
{
    hu_text_printf(command, " %s", flag);
    const size_t space = command->length;
    hu_add_shell_word(command, value);
    if (value[0] == '-' && command->status == HU_OK)
        command->data[space] = '=';
}
