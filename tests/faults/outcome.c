#include "tests/faults/outcome.h"

#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

typedef struct entry {
    size_t mode;
    size_t path_size; /* with its zero. The path and the contents follow. */
    size_t size;
} entry;

static void require(bool succeeded, const char *what)
{
    if (!succeeded) {
        dprintf(STDERR_FILENO, "the test itself failed at %s\n", what);
        _exit(2);
    }
}

/* Time stands still, so that a report with timings is the same each time. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved */
int clock_gettime(clockid_t clock, struct timespec *now)
{
    (void)clock;
    *now = (struct timespec){1};
    return 0;
}

static char *grow(bytes *all, size_t size)
{
    char *larger = realloc(all->data, all->size + size + 1);
    require(larger, "realloc");
    *all = (bytes){larger, all->size + size};
    larger[all->size] = '\0';
    return larger + all->size - size;
}

static void append_file(bytes *all, int descriptor, size_t size)
{
    require(pread(descriptor, grow(all, size), size, 0) == (ssize_t)size, "pread");
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static FTS *walk(void)
{
    FTS *tree = fts_open((char *[]){".", NULL}, FTS_PHYSICAL | FTS_NOCHDIR, by_name);
    require(tree, "fts_open");
    return tree;
}

bytes read_folder(void)
{
    bytes all = {0};
    grow(&all, 0);
    FTS *tree = walk();
    for (const FTSENT *found; (found = fts_read(tree));) {
        if (found->fts_level == 0 || found->fts_info == FTS_DP)
            continue;
        const entry head = {found->fts_statp->st_mode, found->fts_pathlen + 1U,
                            found->fts_info == FTS_F ? (size_t)found->fts_statp->st_size : 0};
        memcpy(grow(&all, sizeof head), &head, sizeof head);
        memcpy(grow(&all, head.path_size), found->fts_path, head.path_size);
        if (head.size > 0) {
            const int descriptor = open(found->fts_path, O_RDONLY);
            append_file(&all, descriptor, head.size);
            close(descriptor);
        }
    }
    fts_close(tree);
    return all;
}

void restore_folder(bytes folder)
{
    FTS *tree = walk();
    for (const FTSENT *found; (found = fts_read(tree));)
        if (found->fts_level > 0 && found->fts_info != FTS_D)
            require(remove(found->fts_path) == 0, found->fts_path);
    fts_close(tree);
    for (const char *at = folder.data; at < folder.data + folder.size;) {
        entry head;
        memcpy(&head, at, sizeof head);
        const char *path = at + sizeof head;
        if (S_ISDIR(head.mode)) {
            require(mkdir(path, 0700) == 0, path);
        } else {
            const int descriptor = open(path, O_WRONLY | O_CREAT, 0600);
            require(write(descriptor, path + head.path_size, head.size) == (ssize_t)head.size,
                    path);
            close(descriptor);
        }
        require(chmod(path, (mode_t)head.mode & 07777) == 0, path);
        at = path + head.path_size + head.size;
    }
}

void capture_streams(void)
{
    static char buffer[BUFSIZ];
    require(dup2(memfd_create("output", 0), STDOUT_FILENO) >= 0, "dup2");
    stderr = fdopen(memfd_create("errors", 0), "w");
    require(stderr && setvbuf(stderr, NULL, _IONBF, 0) == 0 &&
                setvbuf(stdout, buffer, _IOFBF, sizeof buffer) == 0,
            "setvbuf");
}

static bytes take_stream(FILE *stream)
{
    bytes all = {0};
    const int descriptor = fileno(stream);
    require(fflush(stream) == 0, "fflush");
    append_file(&all, descriptor, (size_t)lseek(descriptor, 0, SEEK_END));
    require(ftruncate(descriptor, 0) == 0 && lseek(descriptor, 0, SEEK_SET) == 0, "ftruncate");
    return all;
}

outcome run_command(main_fn program, char *const *words)
{
    /* The program writes into its arguments. */
    enum { MOST_WORDS = 64, LONGEST_WORD = 512 };
    static char copies[MOST_WORDS][LONGEST_WORD];
    char *argv[MOST_WORDS + 1] = {0};
    int argc = 0;
    for (; words[argc]; argc++) {
        require(argc < MOST_WORDS && strlen(words[argc]) < LONGEST_WORD, "the arguments");
        argv[argc] = memcpy(copies[argc], words[argc], strlen(words[argc]) + 1);
    }
    outcome result = {program(argc, argv)};
    result.output = take_stream(stdout);
    result.errors = take_stream(stderr);
    result.folder = read_folder();
    return result;
}

void outcome_free(outcome *result)
{
    free(result->output.data);
    free(result->errors.data);
    free(result->folder.data);
}

bool same_bytes(bytes a, bytes b)
{
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

bool same_outcome(const outcome *a, const outcome *b)
{
    return a->code == b->code && same_bytes(a->output, b->output) &&
           same_bytes(a->errors, b->errors) && same_bytes(a->folder, b->folder);
}
