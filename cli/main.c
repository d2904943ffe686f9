/* The halfulp program: parse, call, print. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "cli/golden.h"
#include "cli/help.h"
#include "cli/terminal.h"

enum { PASSED = 0, FAILED = 1, BAD_INPUT = 2, CANNOT_BE_DONE = 3 };

static int exit_code_of_verdict(hu_verdict verdict)
{
    return verdict <= HU_ROUNDING ? PASSED : verdict == HU_UNCHECKED ? CANNOT_BE_DONE : FAILED;
}

/* With no memory left to describe it. */
static int print_out_of_memory(bool as_json)
{
    fputs("halfulp: out of memory\n", stderr);
    if (as_json)
        puts("{\"schema\": 1, \"error\": {\"code\": \"out-of-memory\", \"message\": \"out of "
             "memory\"}}");
    return CANNOT_BE_DONE;
}

static int print_error(const invocation *call, hu_status status)
{
    const char *message =
        call->usage_error[0] ? call->usage_error : hu_context_error(call->context);
    /* A context of its own, since this one's memory limit may be what failed. */
    hu_context *spare = hu_context_new(NULL);
    hu_report *error = NULL;
    int code = status == HU_INVALID || status == HU_IO ? BAD_INPUT : CANNOT_BE_DONE;
    if (spare && hu_describe_error(spare, status, message, &error) == HU_OK) {
        fprintf(stderr, "halfulp: %s", hu_report_text(error, HU_TEXT));
        if (call->given->json)
            fputs(hu_report_text(error, HU_JSON), stdout);
    } else {
        code = print_out_of_memory(call->given->json);
    }
    hu_report_free(error);
    hu_context_free(spare);
    return code;
}

/* The word may be a slip, or an operator or a model that came first. */
static hu_status fail_command(invocation *call, const char *word)
{
    char names[128] = "";
    for (size_t i = 0; command_at(i); i++)
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", i > 0 ? ", " : "",
                 command_at(i)->name);
    return usage_error(call, "there is no command '%.100s'; start with one of %s", word, names);
}

static int run(invocation *call)
{
    const arguments *given = call->given;
    const bool help_command = given->word_count > 0 && strcmp(given->words[0], "help") == 0;
    const char *const *words = given->words + help_command;
    const command *chosen = words[0] ? command_named(words[0]) : NULL;
    if (chosen && chosen->run == run_golden_without_action && golden_action_named(words[1]))
        chosen = golden_action_named(words[1]);
    if (given->version) {
        printf("halfulp %s\n", hu_version());
        return PASSED;
    }
    if (given->help || help_command) {
        print_help(call->context, chosen, chosen ? words[1] : NULL);
        return PASSED;
    }
    if (given->problem[0])
        return print_error(call, usage_error(call, "%s", given->problem));
    if (!words[0])
        return print_error(call, usage_error(call, "name a command; `halfulp --help` lists them"));
    if (!chosen)
        return print_error(call, fail_command(call, words[0]));

    call->command = chosen;
    terminal_attach(call->context);
    const hu_status status = chosen->run(call);
    terminal_detach();
    if (status != HU_OK)
        return print_error(call, status);
    if (!call->wrote_standard_output)
        fputs(hu_report_text(call->report, given->json ? HU_JSON : HU_TEXT), stdout);
    return chosen->judges ? exit_code_of_verdict(hu_report_verdict(call->report)) : PASSED;
}

int main(int argc, char **argv)
{
    arguments given;
    invocation call = {.context = hu_context_new(NULL), .given = &given};
    int code = arguments_parse(argc, argv, &given) && call.context
                   ? run(&call)
                   : print_out_of_memory(given.json);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "halfulp: standard output: %s\n", strerror(errno));
        code = BAD_INPUT;
    }
    hu_report_free(call.report);
    hu_context_free(call.context);
    arguments_free(&given);
    return code;
}
