#include "cli/help.h"

#include <stdio.h>
#include <string.h>

#include "cli/golden.h"
#include "cli/help_text.h"

enum { COLUMN = 30, WIDTH = 100 };

/* Goes on from `column`, and ends the line. Further lines start at `indent`. */
static void print_wrapped(const char *text, int column, int indent)
{
    for (const char *space = ""; *text; space = " ") {
        const int length = (int)strcspn(text, " ");
        if (*space && column + 1 + length > WIDTH)
            column = printf("\n%*s%.*s", indent, "", length, text) - 1;
        else
            column += printf("%s%.*s", space, length, text);
        text += length + (text[length] == ' ');
    }
    putchar('\n');
}

static void print_beside(int used, const char *text)
{
    const bool fits = used + 2 <= COLUMN;
    printf("%s%*s", fits ? "" : "\n", fits ? COLUMN - used : COLUMN, "");
    print_wrapped(text, COLUMN, COLUMN);
}

static void print_option(const hu_option *option)
{
    print_beside(printf("  --%s%s%s", option->name, option->value ? " " : "",
                        option->value ? option->value : ""),
                 option->help);
}

static void print_group(const char *group)
{
    for (size_t i = 0; hu_option_at(group, i); i++)
        print_option(hu_option_at(group, i));
}

static void print_definitions(const definition *list)
{
    for (; list->term; list++)
        print_beside(printf("  %s", list->term), list->meaning);
}

static void print_overview(void)
{
    print_wrapped(purpose, printf("halfulp: "), 0);
    putchar('\n');
    for (size_t i = 0; command_at(i); i++)
        printf("  halfulp %-7s%-39s%s\n", command_at(i)->name, command_at(i)->usage,
               command_at(i)->summary);
    puts("\n`halfulp COMMAND [OPERATOR] --help` says more.");
}

static void print_command(const command *topic)
{
    printf("halfulp %s %s\n  %s\n", topic->name, topic->usage, topic->summary);
    for (size_t i = 0; topic->run == run_golden_without_action && golden_action_at(i); i++)
        printf("\nhalfulp %s %s\n  %s\n", golden_action_at(i)->name, golden_action_at(i)->usage,
               golden_action_at(i)->summary);
    printf("\nFor example:\n  halfulp %s %s\n", topic->name, topic->example);
}

static void print_subjects(hu_context *context, const char *subject)
{
    putchar('\n');
    print_wrapped(about_subjects, 0, 0);
    print_definitions(source_forms);
    hu_report *operators = NULL;
    if (subject && hu_describe_operator(context, subject, &operators) == HU_OK)
        printf("\n%s", hu_report_text(operators, HU_TEXT));
    hu_report_free(operators);
}

static void print_flags(const command *topic)
{
    printf("\nFlags (%s):\n", about_switches);
    if (topic && topic->own_flag)
        print_option(topic->own_flag);
    if (topic && topic->has_options)
        print_group(topic->name);
    for (size_t i = 0; topic && topic->takes_subject && subject_groups[i]; i++)
        print_group(subject_groups[i]);
    print_group("context");
    for (const hu_option *option = program_flags; option->name; option++)
        print_option(option);
}

void print_help(hu_context *context, const command *topic, const char *subject)
{
    if (topic)
        print_command(topic);
    else
        print_overview();
    if (topic && topic->takes_subject)
        print_subjects(context, subject);
    print_flags(topic);
    if (!topic) {
        puts("\nEnvironment:");
        print_definitions(variables);
    }
    puts("\nExit codes:");
    for (const definition *code = exit_codes; code->term; code++)
        printf("  %s  %s\n", code->term, code->meaning);
}
