#include "tests/fuzz/bundle.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "golden/manifest.h"
#include "tests/fuzz/harness.h"

#define MARK "\n@@ "

void split_bundle(const uint8_t *data, size_t size, const char *first_name, bundle *input)
{
    const uint8_t *end = data + size;
    part *last = input->parts;
    *last = (part){.data = data};
    snprintf(last->name, sizeof last->name, "%s", first_name);
    for (input->count = 1; input->count < MOST_PARTS; input->count++) {
        const uint8_t *mark = memmem(last->data, (size_t)(end - last->data), MARK, strlen(MARK));
        const uint8_t *name = mark ? mark + strlen(MARK) : NULL;
        const uint8_t *newline = name ? memchr(name, '\n', (size_t)(end - name)) : NULL;
        if (!newline || newline - name >= NAME_SIZE)
            break;
        last->size = (size_t)(mark - last->data);
        *++last = (part){.data = newline + 1};
        memcpy(last->name, name, (size_t)(newline - name));
    }
    last->size = (size_t)(end - last->data);
}

void write_part(const part *file)
{
    if (!hu_is_inner_path(file->name))
        return;
    char folder[NAME_SIZE];
    for (const char *slash = file->name; (slash = strchr(slash, '/')); slash++) {
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - file->name), file->name);
        (void)mkdir(folder, 0700);
    }
    const int descriptor = open(file->name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (descriptor < 0)
        return;
    require(write(descriptor, file->data, file->size) == (ssize_t)file->size, "cannot write %s",
            file->name);
    close(descriptor);
}

void write_bundle(const bundle *input)
{
    for (size_t i = input->count > 1 && input->parts->size == 0; i < input->count; i++)
        write_part(&input->parts[i]);
}

char *part_text(const part *file)
{
    char *text = strndup((const char *)file->data, file->size);
    require(text, "out of memory");
    return text;
}
