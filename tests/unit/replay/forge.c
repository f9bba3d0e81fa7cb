#include "forge.h"
#include <string.h>
#include <zstd.h>

#define FILE_HEADER_SIZE 104

static void word(struct fg_buffer *out, uint64_t value)
{
	fg_buffer_add(out, &value, sizeof(value));
}

static void half(struct fg_buffer *out, size_t value)
{
	fg_buffer_add(out, &(uint32_t){ (uint32_t)value }, sizeof(uint32_t));
}

static void string(struct fg_buffer *out, const char *text)
{
	fg_buffer_add(out, text, strlen(text) + 1);
}

static void header(struct fg_buffer *out, uint32_t type, uint16_t misc, size_t body_size)
{
	struct perf_event_header head = { type, misc, (uint16_t)(sizeof(head) + body_size) };
	fg_buffer_add(out, &head, sizeof(head));
}

void forge_deinit(struct forge *forge)
{
	fg_vec_deinit(&forge->attrs);
	fg_array_each(feature, forge->features)
		fg_buffer_deinit(feature);
	fg_buffer_deinit(&forge->records);
}

struct perf_event_attr *forge_event(struct forge *forge, uint32_t type, uint64_t config)
{
	/* Callers hold on to earlier ones. */
	fg_vec_reserve(&forge->attrs, 8);
	struct perf_event_attr attr = { type, sizeof(attr), config, .sample_period = 1 };
	attr.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			   PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN;
	attr.sample_id_all = attr.comm_exec = 1;
	fg_vec_push(&forge->attrs, attr);
	return fg_vec_last(&forge->attrs);
}

void forge_host(struct forge *forge, const char *host, const char *release)
{
	half(&forge->features[3], strlen(host) + 1);
	string(&forge->features[3], host);
	half(&forge->features[4], strlen(release) + 1);
	string(&forge->features[4], release);
}

static void add_format(struct fg_buffer *out, const char *name, int id, const char *rest)
{
	FG_AUTO_FREE char *text =
		fg_format("name: %s\nID: %d\nformat:\n"
			  "\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
			  "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n%s",
			  name, id, rest);
	word(out, strlen(text));
	fg_buffer_add_text(out, text);
}

void forge_scheduler(struct forge *forge, bool old)
{
	struct fg_buffer *out = &forge->features[1];
	string(out, "\x17\x08\x44tracing0.6");
	fg_buffer_add(out, "\0\10\0\20\0\0", 6);
	string(out, "header_page");
	word(out, 0);
	string(out, "header_event");
	word(out, 0);
	half(out, 0);
	half(out, 1);
	string(out, "sched");
	half(out, 2);
	FG_AUTO_FREE char *switching = fg_format(
		"\tfield:pid_t prev_pid;\toffset:12;\tsize:4;\tsigned:1;\n"
		"\tfield:long prev_state;\toffset:20;\tsize:8;\tsigned:1;\n"
		"\tfield:pid_t next_pid;\toffset:16;\tsize:4;\tsigned:1;\n\n"
		"print fmt: \"prev_state=%%s\", __print_flags(REC->prev_state, \"|\", %s)\n",
		old ? "{ 1, \"S\"} , { 2, \"D\" }, { 128, \"K\" }, { 256, \"W\" }, { 512, \"P\" }"
		    : "{ 0x0001, \"S\" }, { 0x0002, \"D\" }, { 0x0080, \"I\" }");
	add_format(out, "sched_switch", SWITCH_ID, switching);
	add_format(out, "sched_waking", WAKING_ID,
		   "\tfield:pid_t pid;\toffset:12;\tsize:4;\tsigned:1;\n");
	while (out->len % 8)
		fg_buffer_add_char(out, '\0');
}

void forge_record(struct forge *forge, uint32_t type, uint16_t misc, const uint64_t *words,
		  size_t count)
{
	header(&forge->records, type, misc, count * sizeof(*words));
	fg_buffer_add(&forge->records, words, count * sizeof(*words));
}

void forge_round(struct forge *forge)
{
	header(&forge->records, 68, 0, 0);
}

void forge_kernel_mapping(struct forge *forge, const char *path, uint64_t start, uint64_t size)
{
	size_t at = forge->records.len;
	lay_mmap(&forge->records, forge->attrs.items, (struct stamp){ UINT32_MAX },
		 &(struct region){ start, size, start, .path = path });
	forge->records.bytes[at + offsetof(struct perf_event_header, misc)] =
		PERF_RECORD_MISC_KERNEL;
}

void forge_compress(struct forge *forge, uint32_t type, size_t piece)
{
	size_t room = ZSTD_compressBound(forge->records.len);
	FG_AUTO_FREE char *packed = fg_alloc(room, 1);
	size_t total = ZSTD_compress(packed, room, forge->records.bytes, forge->records.len, 1);
	forge->records.len = 0;
	for (size_t at = 0; at < total; at += piece) {
		size_t size = fg_min(piece, total - at);
		size_t padding = type == 83 ? -size % 8 : 0;
		header(&forge->records, type, 0, (type == 83 ? 8 : 0) + size + padding);
		if (type == 83)
			word(&forge->records, size);
		fg_buffer_add(&forge->records, packed + at, size);
		fg_buffer_add(&forge->records, "\0\0\0\0\0\0\0", padding);
	}
}

void forge_file(const struct forge *forge, struct fg_buffer *out)
{
	size_t count = forge->attrs.len;
	size_t attr_size = sizeof(struct perf_event_attr) + 16;
	size_t attrs_at = FILE_HEADER_SIZE + count * 8;
	size_t data_at = attrs_at + count * attr_size;
	uint64_t present = 0;
	for (size_t i = 0; i < FG_COUNT(forge->features); i++)
		present |= (uint64_t)(forge->features[i].len > 0) << i;
	const uint64_t head[] = { FILE_HEADER_SIZE,
				  attr_size,
				  attrs_at,
				  count * attr_size,
				  data_at,
				  forge->records.len,
				  0,
				  0,
				  present,
				  0,
				  0,
				  0 };
	fg_buffer_add_text(out, "PERFILE2");
	fg_buffer_add(out, head, sizeof(head));
	for (size_t i = 0; i < count; i++)
		word(out, i + 1);
	for (size_t i = 0; i < count; i++) {
		fg_buffer_add(out, &forge->attrs.items[i], sizeof(struct perf_event_attr));
		word(out, FILE_HEADER_SIZE + i * 8);
		word(out, 8);
	}
	fg_buffer_add(out, forge->records.bytes, forge->records.len);
	size_t at = out->len + 16 * (size_t)__builtin_popcountll(present);
	fg_array_each(feature, forge->features) {
		if (!feature->len)
			continue;
		word(out, at);
		word(out, feature->len);
		at += feature->len;
	}
	fg_array_each(feature, forge->features)
		fg_buffer_add(out, feature->bytes, feature->len);
}

void forge_pipe(const struct forge *forge, struct fg_buffer *out)
{
	fg_buffer_add_text(out, "PERFILE2");
	word(out, 16);
	for (size_t i = 0; i < forge->attrs.len; i++) {
		header(out, 64, 0, sizeof(struct perf_event_attr) + 8);
		fg_buffer_add(out, &forge->attrs.items[i], sizeof(struct perf_event_attr));
		word(out, i + 1);
	}
	for (size_t i = 0; i < FG_COUNT(forge->features); i++) {
		const struct fg_buffer *feature = &forge->features[i];
		if (!feature->len)
			continue;
		header(out, i == 1 ? 66 : 80, 0, i == 1 ? 8 : 8 + feature->len);
		word(out, i == 1 ? feature->len : i);
		fg_buffer_add(out, feature->bytes, feature->len);
	}
	fg_buffer_add(out, forge->records.bytes, forge->records.len);
}
