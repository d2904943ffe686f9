/* Runs each fuzz target, without libFuzzer, on the inputs in its folder under inputs/. */
#include "tests/support/testing.h"

#include <glob.h>
#include <stdio.h>

#include "io/path.h"
#include "tests/fuzz/harness.h"
#include "tests/fuzz/mutate.h"

static const char *inputs;

static void replay_target(void **state)
{
    static buffer input;
    const fuzz_target *target = *state;
    hu_path pattern;
    snprintf(pattern.text, sizeof pattern.text, "%s/%s/*", inputs, target->name);
    glob_t found;
    assert_int_equal(glob(pattern.text, 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        fprintf(stderr, "%s\n", found.gl_pathv[i]);
        FILE *file = fopen(found.gl_pathv[i], "rb");
        if (!file)
            fail_now("cannot open %s", found.gl_pathv[i]);
        input.size = fread(input.data, 1, sizeof input.data, file);
        fclose(file);
        run_target(target, input.data, input.size);
    }
    globfree(&found);
}

int main(int count, char **arguments)
{
    require(count == 2, "give the folder of the inputs");
    inputs = arguments[1];
    make_scratch();
    struct CMUnitTest tests[FUZZ_TARGETS];
    for (int i = 0; i < FUZZ_TARGETS; i++)
        tests[i] = (struct CMUnitTest){fuzz_targets[i]->name, replay_target,
                                       .initial_state = (void *)fuzz_targets[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
