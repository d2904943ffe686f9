#include "io/numbers/spelling.h"

#include <ctype.h>

typedef struct scanner {
    const char *at;
    const char *end;
    char *out;
} scanner;

static bool takes(scanner *s, const char *const *words)
{
    for (; *words && s->at < s->end; words++) {
        if (**words != *s->at)
            continue;
        const size_t length = strlen(*words);
        if (length <= (size_t)(s->end - s->at) && memcmp(s->at, *words, length) == 0) {
            s->at += length;
            return true;
        }
    }
    return false;
}

static const char *const spaces[] = {" ", "\u00a0", "\u2009", "\u202f", NULL};

static bool takes_sign(scanner *s)
{
    static const char *const minus[] = {"-", "\u2212", "\u2013", "\u2011", "\uff0d", NULL};
    if (!takes(s, minus))
        return takes(s, (const char *const[]){"+", NULL});
    *s->out++ = '-';
    return true;
}

static bool takes_currency(scanner *s)
{
    return takes(s, (const char *const[]){"$", "€", "£", "¥", "₹", NULL});
}

static int copy_digits(scanner *s, bool is_hexadecimal)
{
    const char *first = s->at;
    while (s->at < s->end && ((*s->at >= '0' && *s->at <= '9') ||
                              (is_hexadecimal && isxdigit((unsigned char)*s->at))))
        *s->out++ = *s->at++;
    return (int)(s->at - first);
}

static bool takes_group_mark(scanner *s, char decimal)
{
    const char *const marks[] = {decimal == '.' ? "," : ".", "'", "\u2019", "_", NULL};
    const char *before = s->at;
    if ((takes(s, marks) || takes(s, spaces)) && s->at < s->end && isdigit((unsigned char)*s->at))
        return true;
    s->at = before;
    return false;
}

/* The count of digits, or -1 if they are grouped wrongly. Inner groups of two are India's. */
static int copy_whole_part(scanner *s, char decimal)
{
    const char *first = s->at;
    const int leading = copy_digits(s, false);
    const char *mark = s->at;
    int group = 3;
    for (const char *next = mark; leading > 0 && takes_group_mark(s, decimal); next = s->at) {
        if (leading > 3 || *first == '0' || *next != *mark)
            return -1;
        group = copy_digits(s, false);
        if (group != 3 && (group != 2 || leading == 3 || *mark != ','))
            return -1;
    }
    return group == 3 ? leading : -1;
}

static bool copy_exponent(scanner *s, char letter)
{
    if (s->at == s->end || tolower((unsigned char)*s->at) != letter)
        return true;
    s->at++;
    *s->out++ = letter;
    takes_sign(s);
    const int digits = copy_digits(s, false);
    return digits >= 1 && digits <= 4;
}

static bool copy_magnitude(scanner *s, char decimal)
{
    const hu_cell rest = {s->at, (size_t)(s->end - s->at)};
    const bool is_nan = hu_cell_is(rest, "nan");
    if (is_nan || hu_cell_is(rest, "inf") || hu_cell_is(rest, "infinity") ||
        hu_cell_is(rest, "∞")) {
        s->out = stpcpy(s->out, is_nan ? "nan" : "inf");
        s->at = s->end;
        return true;
    }
    const bool is_hexadecimal = takes(s, (const char *const[]){"0x", "0X", NULL});
    if (is_hexadecimal)
        s->out = stpcpy(s->out, "0x");
    int digits = is_hexadecimal ? copy_digits(s, true) : copy_whole_part(s, decimal);
    if (digits >= 0 && s->at < s->end && *s->at == decimal) {
        s->at++;
        *s->out++ = '.';
        digits += copy_digits(s, is_hexadecimal);
    }
    /* Without its exponent, a hexadecimal number may well be meant as a float's bits. */
    const char *exponent = s->at;
    return digits > 0 && copy_exponent(s, is_hexadecimal ? 'p' : 'e') &&
           (!is_hexadecimal || s->at > exponent);
}

bool hu_spell_number(hu_cell cell, char decimal, hu_spelling *plain)
{
    if (cell.length > HU_LONGEST_NUMBER)
        return false;
    scanner s = {cell.text, cell.text + cell.length, plain->text};
    const bool has_sign = takes_sign(&s);
    const bool has_currency = takes_currency(&s);
    if (has_currency)
        takes(&s, spaces);
    if (has_currency && !has_sign)
        takes_sign(&s);
    if (!copy_magnitude(&s, decimal))
        return false;
    *s.out = '\0';
    if (s.at == s.end)
        return true;
    takes(&s, spaces);
    return !has_currency && takes_currency(&s) && s.at == s.end;
}

bool hu_is_number(hu_cell cell, char decimal)
{
    hu_spelling plain;
    return (decimal != ',' && hu_spell_number(cell, '.', &plain)) ||
           (decimal != '.' && hu_spell_number(cell, ',', &plain));
}

bool hu_is_quantity(hu_cell cell)
{
    const char *at = cell.text;
    const char *const end = at + cell.length;
    bool is_named = false;
    for (; at < end && !isdigit((unsigned char)*at); at++)
        is_named |= isalpha((unsigned char)*at) != 0;
    const char *const first = at;
    while (at < end && (isdigit((unsigned char)*at) || strchr(".,", *at)))
        at++;
    const hu_cell number = {first, (size_t)(at - first)};
    while (at < end && !isdigit((unsigned char)*at))
        at++;
    return at == end && hu_is_number(number, 0) &&
           (!is_named || strspn(first, "0123456789") + 1 < number.length);
}

bool hu_is_blank(hu_cell cell)
{
    static const char *const words[] = {"", "NA", "N/A", "#N/A", "null", "None"};
    for (size_t i = 0; i < HU_COUNT(words); i++)
        if (hu_cell_is(cell, words[i]))
            return true;
    return false;
}
