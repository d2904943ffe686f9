/* A list as JSON or Python prints it, or an array as NumPy and PyTorch do. */
#include <ctype.h>

#include "io/numbers/cells.h"

/* Past the start of a call such as "tensor(", or where it was. */
static char *past_call(char *at)
{
    char *name_end = at;
    while (isalpha((unsigned char)*name_end) || *name_end == '.')
        name_end++;
    return name_end > at && *name_end == '(' ? name_end + 1 : at;
}

/* Nothing, or keywords such as ", dtype=float32"; then the call's end. */
static bool ends_call(const char *at, const char *last)
{
    if (*last != ')')
        return false;
    const char *name = at + 1 + strspn(at + 1, " \n");
    return at == last || (*at == ',' && isalpha((unsigned char)*name) && !strchr(at, '[') &&
                          name[strspn(name, "abcdefghijklmnopqrstuvwxyz_")] == '=');
}

static void blank(char *from, const char *to)
{
    for (; from <= to; from++)
        *from = *from == '\n' ? '\n' : ' ';
}

bool hu_unwrap_list(hu_text *text, bool may_be_part)
{
    char *first = text->data + strspn(text->data, " \t\n");
    char *last = text->data + text->length - 1;
    while (last > first && isspace((unsigned char)*last))
        last--;
    char *opening = past_call(first);
    char *closing = strrchr(opening, ']');
    const bool is_list = *opening == '[' && closing &&
                         (opening == first ? closing == last : ends_call(closing + 1, last));
    if (is_list) {
        blank(first, opening);
        blank(closing, last);
    }
    for (char *at = first; (is_list || may_be_part) && (at = strpbrk(at, "[]"));)
        *at = ' ';
    return is_list;
}
