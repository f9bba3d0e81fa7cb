#include <ctype.h>
#include <fgtrace/base/text.h>
#include <fgtrace/base/units.h>
#include <fgtrace/profile/time_span.h>
#include <string.h>

#define DAY (24 * FG_SECOND * 3600)

static bool take_number(const char **at, size_t digits, int most, int *value)
{
	size_t found = strspn(*at, "0123456789");
	if (!found || found > digits)
		return false;
	*value = (int)strtol(*at, NULL, 10);
	*at += found;
	return *value <= most;
}

static bool take(const char **at, const char *any_of)
{
	bool found = **at && strchr(any_of, **at);
	*at += found;
	return found;
}

/* HH:MM[:SS[.FRACTION]] */
static bool take_clock(const char **at, struct tm *clock, uint64_t *fraction)
{
	if (!take_number(at, 2, 23, &clock->tm_hour) || !take(at, ":") ||
	    !take_number(at, 2, 59, &clock->tm_min))
		return false;
	if (!take(at, ":"))
		return true;
	if (!take_number(at, 2, 59, &clock->tm_sec))
		return false;
	if (take(at, "."))
		for (uint64_t unit = FG_SECOND / 10; isdigit((uint8_t) * *at); unit /= 10)
			*fraction += unit * (uint64_t)(*(*at)++ - '0');
	return true;
}

/* Z, UTC, +HH, +HHMM or +HH:MM, as seconds east of Greenwich. */
static bool parse_zone(const char *at, int *east)
{
	take(&at, " ");
	if (fg_text_equal(at, "Z") || fg_text_equal(at, "UTC"))
		return true;
	int sign = *at == '-' ? -1 : 1;
	int hours;
	int minutes = 0;
	if (!take(&at, "+-"))
		return false;
	bool joined = strlen(at) == 4 && !strchr(at, ':');
	if (!take_number(&at, joined ? 4 : 2, joined ? 2359 : 23, &hours) ||
	    (take(&at, ":") && !take_number(&at, 2, 59, &minutes)))
		return false;
	*east = sign * 60 * (joined ? hours / 100 * 60 + hours % 100 : hours * 60 + minutes);
	return !*at;
}

static bool parse_date(const char *at, uint64_t *ns)
{
	struct tm date = { .tm_isdst = -1 };
	uint64_t fraction = 0;
	int east = 0;
	if (!take_number(&at, 4, 2500, &date.tm_year) || !take(&at, "-") ||
	    !take_number(&at, 2, 12, &date.tm_mon) || !take(&at, "-") ||
	    !take_number(&at, 2, 31, &date.tm_mday) ||
	    (take(&at, "T ") && !take_clock(&at, &date, &fraction)) ||
	    (*at && !parse_zone(at, &east)))
		return false;
	date.tm_year -= 1900;
	int month = --date.tm_mon;
	time_t seconds = *at ? timegm(&date) - east : mktime(&date);
	*ns = (uint64_t)seconds * FG_SECOND + fraction;
	/* Both functions would take February 30 for a day in March. */
	return seconds >= 0 && date.tm_mon == month;
}

static bool parse_time_of_day(const char *at, uint64_t *ns)
{
	struct tm clock = { 0 };
	if (!take_clock(&at, &clock, ns))
		return false;
	*ns += (uint64_t)((clock.tm_hour * 60 + clock.tm_min) * 60 + clock.tm_sec) * FG_SECOND;
	return !*at;
}

static bool parse_moment(const char *text, struct fg_moment *moment)
{
	*moment = (struct fg_moment){ 0 };
	text += strspn(text, " ");
	if (!*text)
		return true;
	if (strchr(text, '-')) {
		moment->kind = FG_MOMENT_DATE;
		return parse_date(text, &moment->ns);
	}
	if (strchr(text, ':')) {
		moment->kind = FG_MOMENT_OF_DAY;
		return parse_time_of_day(text, &moment->ns);
	}
	moment->kind = take(&text, "+") ? FG_MOMENT_ELAPSED : FG_MOMENT_TIMESTAMP;
	FG_AUTO_ERROR struct fg_error *error = fg_parse_duration(text, &moment->ns);
	return !error;
}

struct fg_error *fg_time_span_parse(const char *text, struct fg_time_span *span)
{
	static const char forms[] = "write FROM,TO: +1.5,+3 from the start; 03:10,03:15 or "
				    "2026-01-31T03:10:00Z, by the clock; or timestamps";
	FG_AUTO_WORDS struct fg_words ends = { 0 };
	fg_words_split(&ends, text, ',');
	if (ends.len != 2)
		return fg_error_advise(fg_error_new(FG_ERROR_USAGE, "'%s' is not a range", text),
				       "%s", forms);
	for (size_t i = 0; i < ends.len; i++)
		if (!parse_moment(ends.items[i], i ? &span->to : &span->from))
			return fg_error_advise(
				fg_error_new(FG_ERROR_USAGE, "'%s' is not a time", ends.items[i]),
				"%s", forms);
	/* Times of day may pass midnight. */
	bool passes_midnight = span->to.kind == FG_MOMENT_OF_DAY && span->to.ns < span->from.ns;
	if (span->to.kind && span->to.kind == span->from.kind && span->to.ns <= span->from.ns &&
	    !passes_midnight)
		return fg_error_new(FG_ERROR_USAGE, "'%s' does not end after it starts", text);
	span->text = text;
	return NULL;
}

/* A time of day, on the local date that lies some days from that of `wall`. */
static uint64_t on_day(uint64_t wall, int days, uint64_t of_day)
{
	time_t seconds = (time_t)(wall / FG_SECOND);
	struct tm date;
	localtime_r(&seconds, &date);
	int whole = (int)(of_day / FG_SECOND);
	date = (struct tm){ .tm_sec = whole % 60,
			    .tm_min = whole / 60 % 60,
			    .tm_hour = whole / 3600,
			    .tm_mday = date.tm_mday + days,
			    .tm_mon = date.tm_mon,
			    .tm_year = date.tm_year,
			    .tm_isdst = -1 };
	seconds = mktime(&date);
	return seconds < 0 ? 0 : (uint64_t)seconds * FG_SECOND + of_day % FG_SECOND;
}

static uint64_t last_by(uint64_t wall, uint64_t of_day)
{
	uint64_t today = on_day(wall, 0, of_day);
	return today <= wall ? today : on_day(wall, -1, of_day);
}

static uint64_t first_after(uint64_t wall, uint64_t of_day)
{
	uint64_t today = on_day(wall, 0, of_day);
	return today > wall ? today : on_day(wall, 1, of_day);
}

static uint64_t place(struct fg_moment moment, const struct fg_header *header, uint64_t if_open)
{
	if (moment.kind == FG_MOMENT_OPEN)
		return if_open;
	if (moment.kind == FG_MOMENT_TIMESTAMP)
		return moment.ns;
	if (moment.kind == FG_MOMENT_ELAPSED)
		return fg_add_capped(header->start, moment.ns);
	return fg_sub_capped(fg_add_capped(header->start, moment.ns), header->wall_start);
}

struct fg_error *fg_time_span_resolve(const struct fg_time_span *span,
				      const struct fg_header *header, uint64_t latest,
				      struct fg_range *range)
{
	struct fg_moment from = span->from;
	struct fg_moment to = span->to;
	if ((from.kind >= FG_MOMENT_OF_DAY || to.kind >= FG_MOMENT_OF_DAY) && !header->wall_start)
		return fg_error_advise(
			fg_error_new(FG_ERROR_FAILURE, "--time: the input has no time of day"),
			"count from its start, as in +1.5,+3, or give timestamps");
	/* A stream's end is not known yet, so the day is the one that lies around its start. */
	if (!latest)
		latest = fg_add_capped(header->wall_start, DAY / 2);
	if (from.kind == FG_MOMENT_OF_DAY)
		from.ns = last_by(latest, from.ns);
	if (to.kind == FG_MOMENT_OF_DAY)
		to.ns = first_after(
			from.kind >= FG_MOMENT_OF_DAY
				? from.ns
				: fg_max(header->wall_start, fg_sub_capped(latest, DAY)),
			to.ns);
	*range = (struct fg_range){ place(from, header, 0), place(to, header, UINT64_MAX) };
	/* Ends of different kinds can be compared only now. */
	range->to = fg_max(range->from, range->to);
	return NULL;
}
