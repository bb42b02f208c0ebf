// SPDX-License-Identifier: GPL-2.0
/* The kernel's log. A position in it is a record's sequence number. */

#include <linux/kmsg_dump.h>

#include "support.h"

#define REPORT	"sgipool:"

static const char *const any[] = { NULL };
static u64 test_start;
static int expected;
static bool prepared;

u64 log_position(void)
{
	struct kmsg_dump_iter iter;

	kmsg_dump_rewind(&iter);
	return iter.next_seq;
}

static bool holds_all(const char *text, const char *const *words)
{
	for (; *words; words++)
		if (!strstr(text, *words))
			return false;
	return true;
}

/* Counts the records that start with @prefix and hold all of @words. */
int count_lines(u64 since, const char *prefix, const char *const *words)
{
	struct kmsg_dump_iter iter = { .cur_seq = since };
	static char line[SZ_2K];
	const char *text;
	size_t length;
	int count = 0;

	while (kmsg_dump_get_line(&iter, false, line, sizeof(line) - 1, &length)) {
		line[length] = '\0';
		/* Skip the time stamp. */
		text = *line == '[' ? strstr(line, "] ") : NULL;
		text = text ? text + 2 : line;
		count += strstarts(text, prefix) && holds_all(text, words);
	}
	return count;
}

/* Tells scripts/guest that this test provokes lines with @text in them. */
void announce(struct kunit *test, const char *text)
{
	kunit_info(test, "expect: %s\n", text);
}

void reports_init(void)
{
	test_start = log_position();
	expected = 0;
	prepared = false;
}

u64 reports_begin(struct kunit *test)
{
	if (!prepared) {
		announce(test, REPORT);
		override_file(test, PARAMETERS "ratelimit", "0");
		prepared = true;
	}
	return log_position();
}

int reports_end(u64 since, const char *const *words)
{
	int count = count_lines(since, REPORT, words);

	expected += count;
	return count;
}

int unexpected_reports(void)
{
	/* With KASAN or kmemleak, each pooled cache gets such a line. */
	int notes = count_lines(test_start, REPORT, WORDS("cannot see them"));

	return count_lines(test_start, REPORT, any) - notes - expected;
}
