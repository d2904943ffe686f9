#include "cli/help.h"

#include <stdio.h>
#include <string.h>

#include "cli/golden.h"

static void print_option(const hu_option *option)
{
    enum { COLUMN = 30 };
    int width = printf("  --%s %s", option->name, option->value ? option->value : "");
    if (width >= COLUMN) {
        putchar('\n');
        width = 0;
    }
    printf("%*s%s\n", COLUMN - width, "", option->help);
}

static void print_group(const char *group)
{
    for (size_t i = 0; hu_option_at(group, i); i++)
        print_option(hu_option_at(group, i));
}

static void print_overview(void)
{
    puts("halfulp: the exact result of a neural-network operator or model, rounded once a node,\n"
         "and how far any other result is from it.\n");
    for (size_t i = 0; command_at(i); i++)
        printf("  halfulp %-7s%-39s%s\n", command_at(i)->name, command_at(i)->usage,
               command_at(i)->summary);
    puts("\n`halfulp COMMAND [OPERATOR] --help` says more.");
}

static void print_subjects(hu_context *context, const char *subject)
{
    puts("\nA SUBJECT is an operator (`halfulp ops` lists them), an .onnx file, or an ONNX case "
         "folder.\n"
         "An INPUT is [NAME=]SOURCE, and a SOURCE is one of\n"
         "  a .npy, .npz, .pb, .safetensors, PNG or JPEG file, Polygraphy's JSON, or a folder\n"
         "  a raw file with its type and shape: y.bin:float32:1x64x56x56\n"
         "  generated data: normal:1x3x224x224, 'uniform(-1,1):64x768:float16',\n"
         "    'int(0,50257):1x128', 'const(0.1):1000', harmonic:1000\n"
         "  a list: '[0.1, 0.2]', '[[1, 2], [3, 4]]:float64'");
    hu_report *operators = NULL;
    if (subject && hu_describe_operator(context, subject, &operators) == HU_OK)
        printf("\n%s", hu_report_text(operators, HU_TEXT));
    hu_report_free(operators);
}

void print_help(hu_context *context, const command *topic, const char *subject)
{
    if (topic)
        printf("halfulp %s %s\n  %s\n\nFor example:\n  halfulp %s %s\n", topic->name, topic->usage,
               topic->summary, topic->name, topic->example);
    else
        print_overview();
    for (size_t i = 0; topic && topic->run == run_golden_without_action && golden_action_at(i); i++)
        printf("\nhalfulp %s %s\n  %s\n", golden_action_at(i)->name, golden_action_at(i)->usage,
               golden_action_at(i)->summary);
    if (topic && topic->takes_subject)
        print_subjects(context, subject);

    puts("\nFlags (a switch also takes =true or =false):");
    if (topic && topic->own_flag)
        print_option(topic->own_flag);
    if (topic && topic->has_options)
        print_group(topic->name);
    if (topic && topic->takes_subject)
        print_group("job");
    print_group("context");
    print_option(&(hu_option){"json", NULL, "print one JSON object, for errors too"});
    print_option(&(hu_option){"help", NULL, "print this"});
    print_option(&(hu_option){"version", NULL, "print the version"});
    puts("\nExit code: 0 done or passed, 1 failed or different, 2 bad usage or input, 3 cannot be\n"
         "done here.");
}
