#include "audit/html/markup.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

void hu_html_open(hu_text *page)
{
    hu_text_printf(page, "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">"
                         "<meta http-equiv=\"Content-Security-Policy\" "
                         "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">"
                         "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">"
                         "<link rel=\"icon\" href=\"data:,\"><title>");
}

static void append_escaped(hu_text *page, const char *string, size_t length)
{
    hu_text raw = {.ctx = page->ctx};
    hu_text clean = {.ctx = page->ctx};
    hu_text_printf(&raw, "%.*s", (int)length, string);
    hu_text_append_clean(&clean, hu_text_string(&raw));
    for (const char *rest = hu_text_string(&clean); *rest;) {
        const size_t plain = strcspn(rest, "&<>\"'");
        hu_text_printf(page, "%.*s", (int)plain, rest);
        rest += plain;
        if (*rest)
            hu_text_printf(page, "&#%d;", *rest++);
    }
    if (page->status == HU_OK)
        page->status = raw.status != HU_OK ? raw.status : clean.status;
    hu_text_free(&raw);
    hu_text_free(&clean);
}

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

static void append_shortened(hu_text *page, const char *string, size_t length, size_t most)
{
    if (length <= most) {
        append_escaped(page, string, length);
        return;
    }
    size_t head = most / 2 - 1;
    size_t tail = length - head;
    while (head > 0 && continues_character(string[head]))
        head--;
    while (tail < length && continues_character(string[tail]))
        tail++;
    append_escaped(page, string, head);
    hu_text_printf(page, "&hellip;");
    append_escaped(page, string + tail, length - tail);
}

void hu_html_text(hu_text *page, const char *string, size_t most)
{
    append_shortened(page, string, strlen(string), most);
}

void hu_html_sentence(hu_text *page, hu_text *sentence)
{
    hu_html_text(page, hu_text_string(sentence), HU_LONGEST_SENTENCE);
    if (page->status == HU_OK)
        page->status = sentence->status;
    hu_text_free(sentence);
}

int64_t hu_html_lines(hu_text *page, const char *string, size_t most)
{
    const size_t end = page->length + most;
    int64_t left_out = 0;
    while (*string) {
        const size_t length = strcspn(string, "\n");
        if (page->length < end) {
            append_shortened(page, string, length, HU_LONGEST_SENTENCE);
            hu_text_printf(page, "\n");
        } else {
            left_out++;
        }
        string += length + (string[length] == '\n');
    }
    return left_out;
}

void hu_html_name(hu_text *page, const char *name)
{
    hu_text_printf(page, "<bdi>");
    hu_html_text(page, name, HU_LONGEST_NAME);
    hu_text_printf(page, "</bdi>");
}

void hu_html_verdict(hu_text *page, hu_verdict verdict)
{
    hu_text_printf(page, "<span class=\"verdict %s\">%s</span>", hu_verdict_name(verdict),
                   hu_verdict_name(verdict));
}

hu_list_text hu_count_text(int64_t count)
{
    char digits[24];
    const int length = snprintf(digits, sizeof digits, "%" PRId64, count);
    hu_list_text grouped = {""};
    for (int from = 0, to = 0; from < length; from++) {
        if (from > 0 && (length - from) % 3 == 0)
            grouped.text[to++] = ',';
        grouped.text[to++] = digits[from];
    }
    return grouped;
}

hu_list_text hu_measure_text(double value)
{
    hu_list_text measure;
    snprintf(measure.text, sizeof measure.text,
             fabs(value) >= 10 && fabs(value) < 1e5 ? "%.0f" : "%.2g", value);
    char *exponent = strchr(measure.text, 'e');
    if (exponent && exponent[2] == '0')
        memmove(exponent + 2, exponent + 3, strlen(exponent + 2));
    return measure;
}
