/*
 * Samples fall on a frame as a Poisson process does, so a weight W made of samples that weigh w
 * each has the variance W * w.
 */
#include <fgtrace/base/text.h>
#include <fgtrace/base/units.h>
#include <fgtrace/profile/diff.h>
#include <math.h>

#define LEAST_DEVIATIONS 3
/* The share of diffs between like inputs in which some frame may pass by chance. */
#define FALSE_ALARMS 0.05
/* Waits are measured, not sampled. A long one is as sure as its length in samples at 100 Hz. */
#define WAIT_GRAIN (10 * FG_MS)
/* In sums of time, the lightest stack may be one long wait, and not one sample. */
#define USUAL_PERIOD (FG_SECOND / 99)
/* Summed weights that are all this high are periods, and not counts of samples. */
#define LEAST_PERIOD 10000

double fg_heaviest_sample(const struct fg_graph *graph)
{
	return graph->waits ? (double)WAIT_GRAIN : INFINITY;
}

static struct fg_grain grain_of(const struct fg_graph *diff, const struct fg_profile *profile,
				struct fg_before root, uint64_t lightest, double scale)
{
	if (profile->header.start) {
		double most = fg_heaviest_sample(diff) * scale;
		return (struct fg_grain){ fmin(fg_share(root.total, root.samples) * scale, most),
					  most };
	}
	double one = pow(10, diff->decimals);
	double grain = (double)lightest >= LEAST_PERIOD * one ? (double)lightest : one;
	if (fg_text_equal(diff->unit, "ns"))
		grain = fmin(grain, (double)USUAL_PERIOD * one);
	return (struct fg_grain){ grain * scale, grain * scale, true };
}

static void keep_lighter(uint64_t *lightest, uint64_t weight)
{
	if (weight && (!*lightest || weight < *lightest))
		*lightest = weight;
}

/* The more frames have enough samples to stray, the further the furthest of them strays. */
static double deviations_for(const struct fg_graph *diff, const struct fg_noise *noise)
{
	double trials = 0;
	for (uint32_t at = 1; at < diff->tree.nodes.len; at++) {
		struct fg_change frame = fg_change_of(diff, at);
		struct fg_change caller = fg_change_of(diff, diff->tree.nodes.items[at].parent);
		double samples =
			frame.before / noise->before.usual + frame.after / noise->after.usual;
		trials += samples > LEAST_DEVIATIONS * LEAST_DEVIATIONS &&
			  frame.before + frame.after < caller.before + caller.after;
	}
	double deviations = LEAST_DEVIATIONS;
	while (trials * erfc(deviations / M_SQRT2) > FALSE_ALARMS)
		deviations += 0.05;
	return deviations;
}

struct fg_noise fg_noise_of(const struct fg_graph *diff, const struct fg_profile *before)
{
	const struct fg_baseline *baseline = &diff->baseline;
	uint64_t lightest = 0;
	for (size_t at = 0; at < diff->tree.nodes.len; at++) {
		keep_lighter(&lightest, baseline->nodes.items[at].self);
		keep_lighter(&lightest, diff->tree.nodes.items[at].self);
	}
	struct fg_before after = { fg_graph_total(diff), 0, fg_graph_samples(diff) };
	struct fg_noise noise = {
		grain_of(diff, before, baseline->nodes.items[0], lightest, baseline->scale),
		grain_of(diff, diff->profile, after, lightest, 1),
	};
	/* A side without samples is taken to have been sampled as the other was. */
	if (!baseline->nodes.items[0].total)
		noise.before.usual = noise.after.usual * baseline->scale;
	else if (!after.total)
		noise.after.usual = noise.before.usual / baseline->scale;
	noise.deviations = deviations_for(diff, &noise);
	return noise;
}

double fg_sample_weight(const struct fg_grain *grain, double weight, double samples)
{
	if (grain->summed)
		return grain->usual;
	return samples > 0 ? fmin(weight / samples, grain->most) : 0;
}

double fg_deviations(const struct fg_noise *noise, struct fg_change change, double ratio)
{
	double before = fg_sample_weight(&noise->before, change.before, change.before_samples);
	double after = fg_sample_weight(&noise->after, change.after, change.after_samples);
	if (before <= 0 && after <= 0)
		return 0;
	if (before <= 0)
		before = after * noise->before.usual / noise->after.usual;
	if (after <= 0)
		after = before * noise->after.usual / noise->before.usual;
	/* If the two sides are the same, this is the best guess at their weight. */
	double samples = change.before / before + change.after / after;
	before *= ratio;
	double pooled = samples / (1 / before + 1 / after);
	return fabs(change.after - ratio * change.before) / sqrt(pooled * (before + after));
}
