/* The memory limit of control groups, read from a stand-in for their file system. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "oracle/base/room.h"
#include "tests/io/scratch.h"

static void put(const char *path, const char *text)
{
    write_file(path, text, strlen(text));
}

static size_t limit_with(const char *groups)
{
    put("groups", groups);
    return hu_control_group_memory("groups", ".");
}

static void the_least_limit_above_a_group_holds(void **state)
{
    (void)state;
    assert_int_equal(mkdir("a", 0700), 0);
    assert_int_equal(mkdir("a/b", 0700), 0);
    put("a/b/memory.max", "max\n");
    assert_int_equal(limit_with("0::/a/b\n"), SIZE_MAX);
    put("a/memory.max", "3000\n");
    assert_int_equal(limit_with("0::/a/b\n"), 3000);
    put("a/b/memory.max", "2000\n");
    assert_int_equal(limit_with("1:cpu:/\n0::/a/b\n"), 2000);
    assert_int_equal(limit_with("0::/\n"), SIZE_MAX);
    assert_int_equal(hu_control_group_memory("absent", "."), SIZE_MAX);
    const char *const made[] = {"a/b/memory.max", "a/memory.max", "a/b", "a"};
    for (size_t i = 0; i < HU_COUNT(made); i++)
        assert_int_equal(remove(made[i]), 0);
}

static void a_container_of_the_first_version_sees_its_group_at_the_top(void **state)
{
    (void)state;
    assert_int_equal(mkdir("memory", 0700), 0);
    put("memory/memory.limit_in_bytes", "5000\n");
    assert_int_equal(limit_with("5:cpu:/x\n4:memory:/docker/1f\n0::/\n"), 5000);
    assert_int_equal(remove("memory/memory.limit_in_bytes"), 0);
    assert_int_equal(remove("memory"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(the_least_limit_above_a_group_holds),
        scratch_test(a_container_of_the_first_version_sees_its_group_at_the_top),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
