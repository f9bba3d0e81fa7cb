#include "rules.h"

#define LEAST_LOSSES 3
#define LEAST_LOSS_PERCENT 1
#define LEAST_PERCENT 10
/* TCP's shortest timeout, and so the most that a loss costs unless it is repeated. */
#define TIMEOUT (200 * FG_MS)

static bool is_lossy(uint64_t lost, uint64_t sent)
{
	return lost >= LEAST_LOSSES && fg_reaches(lost, LEAST_LOSS_PERCENT, sent);
}

static uint64_t losses_of(const struct fg_socket_facts *socket)
{
	return fg_add_capped(is_lossy(socket->retransmits, socket->sent) ? socket->retransmits : 0,
			     is_lossy(socket->drops, 0) ? socket->drops : 0);
}

static void cite_socket(const struct fg_triage *triage, struct fg_finding *finding,
			const struct fg_socket_facts *socket)
{
	const char *description = fg_facts_text(triage, socket->description);
	if (socket->drops > socket->retransmits) {
		finding->cause = "drops";
		fg_evidence(finding,
			    "Its socket, %s, dropped %s packets, as one does that is not read or "
			    "accepted from in time.",
			    description, fg_show_count(socket->drops).text);
	} else {
		finding->cause = "retransmits";
		fg_evidence(finding, "%s sent %s segments again, of %s.", description,
			    fg_show_count(socket->retransmits).text,
			    fg_show_count(fg_max(socket->sent, socket->retransmits)).text);
	}
}

static bool check_program(struct fg_triage *triage, const struct fg_program *program)
{
	const struct fg_socket_facts *worst = NULL;
	uint64_t lost = 0;
	fg_vec_each(socket, &triage->sockets) {
		if (fg_program_of(triage, socket->task) != program)
			continue;
		fg_accrue(&lost, losses_of(socket));
		if (losses_of(socket) > (worst ? losses_of(worst) : 0))
			worst = socket;
	}
	const struct fg_hindered *waits = &program->hindered[FG_HINDRANCE_SOCKET];
	uint64_t cost = fg_min(fg_scale(lost, TIMEOUT, 1), fg_max(waits->ns, triage->window));
	if (!worst || !fg_matters(triage, cost, LEAST_PERCENT, 0))
		return false;
	/* Packets are dropped while a program does something other than read them. */
	uint32_t stack =
		waits->worst && worst->retransmits >= worst->drops
			? waits->worst->stack
			: fg_hot_spot(triage, program, FG_MEASURE_CLOCK, FG_ANY_TRAIT).stack;
	struct fg_finding *finding = fg_found(
		triage,
		(struct fg_finding){ FG_FINDING_NETWORK_LOSS, NULL, worst->task, stack, cost },
		"%s lost %s packets", fg_show_program(triage, program).text,
		fg_show_count(lost).text);
	cite_socket(triage, finding, worst);
	fg_evidence(finding, "Its threads waited %s for sockets. The cost is an estimate.",
		    fg_show_time(waits->ns).text);
	fg_figure(finding, "lost_packets", lost);
	fg_figure(finding, "socket_wait_ns", waits->ns);
	finding->next = fg_format("nsenter -n -t %u ss -tuaimpn",
				  fg_profile_thread_of(triage->profile, worst->task)->pid);
	return true;
}

/* Connections that come and go between two readings are seen only in their namespace's sums. */
static void check_namespace(struct fg_triage *triage, const struct fg_subject *space, bool traced)
{
	static const struct {
		enum fg_counter_kind lost, of;
		const char *figure, *text;
	} kinds[] = {
		{ FG_COUNTER_TCP_RETRANSMITS, FG_COUNTER_TCP_SENT, "retransmits",
		  "TCP segments were sent again" },
		{ FG_COUNTER_LISTEN_DROPS, FG_COUNTER_LISTEN_DROPS, "listen_drops",
		  "connections were dropped by a listening socket" },
		{ FG_COUNTER_UDP_DROPS, FG_COUNTER_UDP_DROPS, "udp_drops",
		  "UDP packets found a socket's buffer full" },
		{ FG_COUNTER_LINK_DROPS, FG_COUNTER_LINK_PACKETS, "link_drops",
		  "packets were damaged or dropped at an interface" },
	};
	uint64_t counts[FG_COUNT(kinds)] = { 0 };
	uint64_t lost = 0;
	for (size_t i = 0; i < FG_COUNT(kinds); i++) {
		/* No socket counts what an interface loses. */
		if ((!traced || kinds[i].lost == FG_COUNTER_LINK_DROPS) &&
		    is_lossy(space->values[kinds[i].lost], space->values[kinds[i].of]))
			counts[i] = space->values[kinds[i].lost];
		fg_accrue(&lost, counts[i]);
	}
	uint64_t cost = fg_min(fg_scale(lost, TIMEOUT, 1), triage->window);
	if (!fg_matters(triage, cost, LEAST_PERCENT, 0))
		return;
	struct fg_finding *finding = fg_found(
		triage, (struct fg_finding){ FG_FINDING_NETWORK_LOSS, "untraced", .cost_ns = cost },
		"%s%s lost %s packets", space->name ? "the namespace " : "the host",
		fg_facts_text(triage, space->name), fg_show_count(lost).text);
	for (size_t i = 0; i < FG_COUNT(kinds); i++) {
		if (!counts[i])
			continue;
		fg_evidence(finding, "%s %s.", fg_show_count(counts[i]).text, kinds[i].text);
		fg_figure(finding, kinds[i].figure, counts[i]);
	}
	fg_evidence(finding, "No process could be tied to that. The cost is an estimate.");
	finding->next =
		fg_strdup(counts[0] ? "fgtrace -e tcp-retransmits -d 10" : "nstat -a; ip -s link");
}

void fg_find_network_loss(struct fg_triage *triage)
{
	bool traced = false;
	fg_vec_each(program, &triage->programs)
		traced |= check_program(triage, program);
	if (!triage->filtered)
		fg_vec_each(space, &triage->diagnosis.vitals.subjects)
			check_namespace(triage, space, traced);
}
