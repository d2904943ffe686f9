#include "cli/arguments.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

const hu_option *find_option(const char *group, const char *name)
{
    const hu_option *option;
    for (size_t i = 0; (option = hu_option_at(group, i)); i++)
        if (strcasecmp(option->name, name) == 0)
            break;
    return option;
}

/* A lone dash and a negative number are not flags. */
static bool is_flag(const char *word)
{
    return word[0] == '-' && word[1] && word[1] != '.' && !isdigit((unsigned char)word[1]) &&
           strncasecmp(word + 1, "inf", 3) != 0 && strcasecmp(word + 1, "nan") != 0;
}

/* As a word processor or a web page makes of "--". */
static bool has_long_dash(const char *word)
{
    const size_t length = strlen("\u2013");
    return (strncmp(word, "\u2013", length) == 0 || strncmp(word, "\u2014", length) == 0) &&
           isalpha((unsigned char)word[length]) && strncasecmp(word + length, "inf", 3) != 0;
}

/* Flags may come before the operator that they belong to, so any word may be its name. */
static const hu_option *known_option(int argc, char **argv, const char *name)
{
    static const char *const groups[] = {"context",     "job",         "model",  "eval",
                                         "audit",       "gpu",         "orders", "mark",
                                         "golden make", "golden check"};
    static const hu_option with_value = {.value = "FILE"};
    if (strcmp(name, "output") == 0 || strcmp(name, "got") == 0)
        return &with_value;
    const hu_option *option = NULL;
    for (size_t i = 0; i < sizeof groups / sizeof *groups && !option; i++)
        option = find_option(groups[i], name);
    for (int i = 1; i < argc && !option; i++)
        option = find_option(argv[i], name);
    return option;
}

/* A number after an unknown flag is its value, or it might be taken for the operator. */
static bool takes_value(const hu_option *option, const char *next)
{
    return option ? option->value != NULL : next && isdigit((unsigned char)next[0]);
}

static flag split_flag(char *word)
{
    if (word[1] != '-') {
        const char *attached = word[2] ? word + 2 + (word[2] == '=') : NULL;
        if (word[1] == 'o')
            return (flag){"output", attached};
        return (flag){strcmp(word, "-h") == 0 ? "help" : word, NULL};
    }
    char *end = word + 2;
    for (; *end && *end != '='; end++)
        if (*end == '_')
            *end = '-';
    const char *value = *end ? end + 1 : NULL;
    *end = '\0';
    return (flag){word + 2, value};
}

static void note_problem(arguments *parsed, const char *before, const char *name, const char *after)
{
    if (!parsed->problem[0])
        snprintf(parsed->problem, sizeof parsed->problem, "%s%.100s%s", before, name, after);
}

static bool take_own_switch(arguments *parsed, flag given)
{
    bool *target = strcmp(given.name, "json") == 0        ? &parsed->json
                   : strcmp(given.name, "help") == 0      ? &parsed->help
                   : strcmp(given.name, "version") == 0   ? &parsed->version
                   : strcmp(given.name, "self-test") == 0 ? &parsed->self_test
                                                          : NULL;
    if (!target)
        return false;
    *target = !given.value || strcasecmp(given.value, "true") == 0 || strcmp(given.value, "1") == 0;
    if (!*target && strcasecmp(given.value, "false") != 0 && strcmp(given.value, "0") != 0)
        note_problem(parsed, "--", given.name, " takes true or false");
    return true;
}

bool arguments_parse(int argc, char **argv, arguments *parsed)
{
    *parsed = (arguments){.words = calloc((size_t)argc + 1, sizeof *parsed->words),
                          .flags = calloc((size_t)argc + 1, sizeof *parsed->flags)};
    if (!parsed->words || !parsed->flags)
        return false;
    bool flags_ended = false;
    for (int i = 1; i < argc; i++) {
        if (!flags_ended && strcmp(argv[i], "--") == 0) {
            flags_ended = true;
            continue;
        }
        if (!flags_ended && has_long_dash(argv[i]))
            note_problem(parsed, "there is no flag ", argv[i], "; type its two dashes again");
        if (flags_ended || !is_flag(argv[i])) {
            parsed->words[parsed->word_count++] = argv[i];
            continue;
        }
        flag given = split_flag(argv[i]);
        if (take_own_switch(parsed, given))
            continue;
        const hu_option *option = known_option(argc, argv, given.name);
        if (given.name[0] == '-')
            note_problem(parsed, "there is no flag ", given.name, "; flags start with two dashes");
        else if (!given.value && option && !option->value && i + 1 < argc &&
                 (strcasecmp(argv[i + 1], "true") == 0 || strcasecmp(argv[i + 1], "false") == 0))
            note_problem(parsed, "--", given.name,
                         " is a switch: write =true or =false, with no space");
        else if (!given.value && !takes_value(option, argv[i + 1]))
            given.value = "true"; /* the library reports a name that it does not know */
        else if (!given.value && i + 1 < argc && strncmp(argv[i + 1], "--", 2) != 0)
            given.value = argv[++i];
        else if (!given.value)
            note_problem(parsed, "--", given.name, " needs a value");
        parsed->flags[parsed->flag_count++] = given;
    }
    return true;
}

void arguments_free(arguments *parsed)
{
    free((void *)parsed->words);
    free(parsed->flags);
}
