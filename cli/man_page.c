/* A program that the build runs. It prints halfulp.1, from the tables that --help is made of. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "cli/golden.h"
#include "cli/help_text.h"

/* What roff would take for a request, or print as another character. */
static const char *escape_of(char letter)
{
    static const char special[] = "\\-'\"^~";
    static const char *const escapes[] = {"\\e", "\\-", "\\(aq", "\\(dq", "\\(ha", "\\(ti"};
    const char *found = strchr(special, letter);
    return found ? escapes[found - special] : NULL;
}

/* What stands between backticks is bold. The text may start a line. */
static void put_span(const char *text, size_t length)
{
    bool is_bold = false;
    if (text[0] == '.')
        fputs("\\&", stdout);
    for (const char *letter = text; letter < text + length; letter++) {
        if (*letter == '`') {
            is_bold = !is_bold;
            fputs(is_bold ? "\\fB" : "\\fR", stdout);
        } else if (escape_of(*letter)) {
            fputs(escape_of(*letter), stdout);
        } else {
            putchar(*letter);
        }
    }
}

static void put(const char *before, const char *text, const char *after)
{
    fputs(before, stdout);
    put_span(text, strlen(text));
    fputs(after, stdout);
}

static void put_definitions(const definition *list)
{
    for (; list->term; list++) {
        put(".TP\n\\fB", list->term, "\\fR\n");
        put("", list->meaning, "\n");
    }
}

static void put_option(const hu_option *option)
{
    put(".TP\n\\fB\\-\\-", option->name, "\\fR");
    put(option->value ? " " : "", option->value ? option->value : "", "\n");
    put("", option->help, "\n");
}

static void put_group(const char *group)
{
    for (size_t i = 0; hu_option_at(group, i); i++)
        put_option(hu_option_at(group, i));
}

/* Each action of `golden` is a command here. */
static void for_each_command(void (*visit)(const command *each))
{
    for (size_t i = 0; command_at(i); i++) {
        const bool has_actions = command_at(i)->run == run_golden_without_action;
        if (!has_actions)
            visit(command_at(i));
        for (size_t action = 0; has_actions && golden_action_at(action); action++)
            visit(golden_action_at(action));
    }
}

static void put_usage(const command *each)
{
    put("\\fBhalfulp ", each->name, "\\fR ");
    put("", each->usage, "\n");
}

static void put_command(const command *each)
{
    put(".SS halfulp ", each->name, "\n");
    put("", each->summary, "\n");
    if (each->own_flag)
        put_option(each->own_flag);
    if (each->has_options)
        put_group(each->name);
}

static void put_example(const command *each)
{
    put(".PP\n", each->summary, ":\n");
    put(".nf\n\\fBhalfulp ", each->name, " ");
    put("", each->example, "\\fR\n.fi\n");
}

static const char *next_line(const char *line)
{
    return line + strcspn(line, "\n") + 1;
}

/* An item whose tag has its first word in bold. */
static void put_tag(const char *tag, size_t length)
{
    const size_t word = strcspn(tag, " \n");
    fputs(".TP\n\\fB", stdout);
    put_span(tag, word);
    fputs("\\fR", stdout);
    put_span(tag + word, length - word);
    putchar('\n');
}

/* The operator's name and inputs, which are in capitals, and the summary beside or below them. */
static const char *put_operator_head(const char *text)
{
    size_t length = strcspn(text, " \n");
    while (text[length] == ' ') {
        const size_t word = strspn(text + length + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_[].");
        if (word == 0 || !isspace((unsigned char)text[length + 1 + word]))
            break;
        length += 1 + word;
    }
    put_tag(text, length);
    const char *summary = text + length + strspn(text + length, " \n");
    put_span(summary, strcspn(summary, "\n"));
    putchar('\n');
    return next_line(summary);
}

/* From the text of `halfulp ops NAME`. A line is a flag if the next, its help, is further in. */
static void put_operator(const char *text)
{
    const char *line = put_operator_head(text);
    bool has_flags = false;
    for (; *line; line = next_line(line)) {
        const size_t indent = strspn(line, " ");
        const size_t length = strcspn(line + indent, "\n");
        if (strspn(next_line(line), " ") > indent) {
            fputs(has_flags ? "" : ".RS\n", stdout);
            has_flags = true;
            put_tag(line + indent, length);
        } else {
            fputs(has_flags ? "" : ".br\n", stdout);
            put_span(line + indent, length);
            putchar('\n');
        }
    }
    fputs(has_flags ? ".RE\n" : "", stdout);
}

/* From the text of `halfulp ops`: a family's title ends in a colon, and an operator starts a line.
 */
static hu_status put_operators(hu_context *context)
{
    hu_report *list;
    hu_status status = hu_describe_operator(context, NULL, &list);
    const char *line = status == HU_OK ? hu_report_text(list, HU_TEXT) : "";
    for (; *line && status == HU_OK; line = next_line(line)) {
        if (isupper((unsigned char)*line)) {
            fputs(".SS ", stdout);
            put_span(line, strcspn(line, ":"));
            putchar('\n');
        } else if (islower((unsigned char)*line)) {
            char name[64];
            snprintf(name, sizeof name, "%.*s", (int)strcspn(line, " \n"), line);
            hu_report *one;
            status = hu_describe_operator(context, name, &one);
            if (status == HU_OK)
                put_operator(hu_report_text(one, HU_TEXT));
            hu_report_free(one);
        }
    }
    hu_report_free(list);
    return status;
}

static hu_status put_page(hu_context *context)
{
    printf(".TH HALFULP 1 \"\" \"halfulp %s\" \"User Commands\"\n.nh\n.ad l\n", hu_version());
    put(".SH NAME\nhalfulp \\- ", purpose, "\n");
    puts(".SH SYNOPSIS\n.nf");
    for_each_command(put_usage);
    put(".fi\n.SH SOURCES\n", about_subjects, "\n");
    put_definitions(source_forms);
    puts(".SH COMMANDS");
    for_each_command(put_command);
    put(".SH OPTIONS\nA value follows a space or =, and ", about_switches, ".\n");
    puts(".SS Of every command");
    put_group("context");
    for (const hu_option *option = program_flags; option->name; option++)
        put_option(option);
    puts(".SS Of every command that takes a SUBJECT");
    for (size_t i = 0; subject_groups[i]; i++)
        put_group(subject_groups[i]);
    puts(".SH OPERATORS");
    const hu_status status = put_operators(context);
    puts(".SH ENVIRONMENT");
    put_definitions(variables);
    puts(".SH EXIT STATUS");
    put_definitions(exit_codes);
    puts(".SH EXAMPLES");
    for_each_command(put_example);
    puts(".SH SEE ALSO\nThe manual is in the folder docs of halfulp's source.");
    return status;
}

int main(void)
{
    hu_context *context = hu_context_new(NULL);
    const bool is_whole = context && put_page(context) == HU_OK;
    if (!is_whole)
        fprintf(stderr, "man_page: %s\n", context ? hu_context_error(context) : "out of memory");
    hu_context_free(context);
    return is_whole && fflush(stdout) == 0 && !ferror(stdout) ? 0 : 1;
}
