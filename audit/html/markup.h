/* The one way in which text that a user chose gets into a page. */
#ifndef HU_AUDIT_HTML_MARKUP_H
#define HU_AUDIT_HTML_MARKUP_H

#include "audit/result.h"
#include "oracle/base/text.h"

/* In bytes before escaping, which makes at most five of one. */
enum { HU_LONGEST_NAME = 100, HU_LONGEST_SENTENCE = 1400 };

/* A page up to the start of its title. It may fetch nothing, and run no script. */
void hu_html_open(hu_text *page);

/* Valid as text and within a quoted attribute, in HTML and SVG. What is longer than `most` bytes
 * loses its middle to an ellipsis. */
void hu_html_text(hu_text *page, const char *string, size_t most);

/* The same for a sentence, which it frees. */
void hu_html_sentence(hu_text *page, hu_text *sentence);

/* The same, line by line. Returns how many lines did not fit in `most` bytes. */
int64_t hu_html_lines(hu_text *page, const char *string, size_t most);

/* A name as an element, which keeps its writing direction to itself. */
void hu_html_name(hu_text *page, const char *name);
void hu_html_verdict(hu_text *page, hu_verdict verdict);

/* With commas between the thousands. */
hu_list_text hu_count_text(int64_t count);

/* Two digits, as in "0.31" and "9.9e-8". */
hu_list_text hu_measure_text(double value);

#endif
