/*
 * Titles, links and XML attributes for frames, by name: the file of flamegraph.pl's --nameattr.
 */
#pragma once

#include <fgtrace/base/error.h>
#include <fgtrace/base/strings.h>

/* The name is fit for XML. The value is any text, not quoted. */
struct fg_attribute {
	char *name, *value;
};

struct fg_frame_attributes {
	char *title, *classes; /* may be NULL */
	bool link;
	FG_VEC(struct fg_attribute) others; /* no two have one name */
};

/* Owns all of it. A zeroed one is empty. */
struct fg_attributes {
	struct fg_strings names;
	FG_VEC(struct fg_frame_attributes) frames; /* by name */
};

/* Reads lines of a name and KEY=VALUE fields, with tabs between. An error names the line. */
struct fg_error *fg_attributes_read(struct fg_attributes *attributes, const char *text);
/* NULL if the name has none. The root's name is empty. */
const struct fg_frame_attributes *fg_attributes_find(const struct fg_attributes *attributes,
						     const char *name);
void fg_attributes_deinit(struct fg_attributes *attributes);

/*
 * flamegraph.pl copies titles and attributes into the XML, so its users write "&amp;" for "&".
 * Returns the text without that quoting, which the caller frees.
 */
char *fg_unquote_xml(const char *text);
