/*
 * The table of unwind rules that the collector writes and the programs read, and what a program
 * tells of its walk. Both compile this, so it uses the kernel's types.
 */
#pragma once

#include <linux/types.h>

/*
 * A rule is one word, so that it is written at once. It has its kind in the lowest 3 bits, and then
 * three numbers of 8-byte words, in 20 bits each: how far the caller's stack pointer (the CFA) is
 * above the register, and how far below the CFA the return address and the frame pointer are saved.
 * A 0 in either of those two means that it is still in its register.
 */
enum {
	FG_BPF_RULE_NONE,  /* the table has none */
	FG_BPF_RULE_UNFIT, /* the collector's rule cannot be put in a word */
	FG_BPF_RULE_ROOT,
	FG_BPF_RULE_FROM_SP,
	FG_BPF_RULE_FROM_FP,
};

#define FG_BPF_RULE_MOST_WORDS 0xfffff

static inline __u64 fg_bpf_rule(__u64 kind, __u64 cfa, __u64 return_below, __u64 fp_below)
{
	return kind | cfa / 8 << 3 | return_below / 8 << 23 | fp_below / 8 << 43;
}

static inline __u64 fg_bpf_rule_kind(__u64 rule)
{
	return rule & 7;
}

static inline __u64 fg_bpf_rule_cfa(__u64 rule)
{
	return (rule >> 3 & FG_BPF_RULE_MOST_WORDS) * 8;
}

static inline __u64 fg_bpf_rule_return(__u64 rule)
{
	return (rule >> 23 & FG_BPF_RULE_MOST_WORDS) * 8;
}

static inline __u64 fg_bpf_rule_fp(__u64 rule)
{
	return (rule >> 43 & FG_BPF_RULE_MOST_WORDS) * 8;
}

/* The table is a cache: a rule is in one of the ways of the set that its key leads to. */
#define FG_BPF_RULE_WAYS 4
#define FG_BPF_RULE_SET_BITS 15
#define FG_BPF_RULE_SETS (1 << FG_BPF_RULE_SET_BITS)

struct fg_bpf_rule_set {
	__u64 keys[FG_BPF_RULE_WAYS], rules[FG_BPF_RULE_WAYS];
};

static inline __u64 fg_bpf_mix(__u64 word)
{
	word *= 0x9e3779b97f4a7c15ULL;
	return word ^ word >> 29;
}

static inline __u64 fg_bpf_rule_key(__u64 address_space, __u64 address)
{
	return fg_bpf_mix(address) ^ address_space * 0xc2b2ae3d27d4eb4fULL;
}

static inline __u32 fg_bpf_rule_set_of(__u64 key)
{
	return (__u32)(key >> (64 - FG_BPF_RULE_SET_BITS));
}

/*
 * The raw data of a sample whose program has tried a walk: the event's own message in this much
 * room, a struct fg_bpf_walk, the address of each frame, and a copy from the last frame on.
 */
#define FG_BPF_PAYLOAD_SIZE 256
#define FG_BPF_MOST_FRAMES 2048
#define FG_BPF_LARGEST_COPY 32768

struct fg_bpf_walk {
	__u64 address_space; /* for the keys of its rules; 0 if the task has none */
	__u64 rules_hash;    /* of those that led from each frame to the next */
	__u64 sp, fp;	     /* in the last frame */
	__u32 frame_count;   /* 0 if the kernel's copy serves better */
	__u32 copy_size;
	__u16 last_rule; /* the kind of the last frame's */
	__u16 copy_was_cut;
	__u32 padding;
};
