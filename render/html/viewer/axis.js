// The time axis under the timeline and the heat map.
import { FONT } from "./colours.js";
import { date, goesByClock, moment } from "./words.js";

export const AXIS_HEIGHT = 18;
const DAY = 86400;
/** Round lengths of time, in nanoseconds. */
export const ROUND_TIMES = [
	0.02, 0.04, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200, 10800, 21600, 43200, DAY, 2 * DAY, 7 * DAY,
].map((seconds) => Math.round(seconds * 1e9));

/**
 * Round times, as nanoseconds from the start. A long recording's are round on the clock.
 * @param {import("./data.js").Facts} facts
 * @param {number} most
 * @param {number} least the shortest step
 */
function findTicks(facts, most, least) {
	const wanted = Math.max(least, facts.window / most);
	const step = ROUND_TIMES.find((time) => time >= wanted) ?? Math.ceil(wanted / (DAY * 1e9)) * DAY * 1e9;
	const byClock = goesByClock(facts);
	const ticks = [];
	for (let ns = byClock ? step - ((facts.epochMs % (step / 1e6)) * 1e6 || step) : 0; ns <= facts.window; ns += step) {
		const clock = date(facts.epochMs + ns / 1e6);
		const onClock = clock.endsWith("00:00:00") ? new Date(`${clock}Z`.replace(" ", "T")).toUTCString().slice(5, 11) : clock.slice(11, step < 60e9 ? 19 : 16);
		ticks.push({ ns, label: byClock ? onClock : moment(ns, facts) });
	}
	return ticks;
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {import("./data.js").Facts} facts
 * @param {{left: number, width: number, top: number, ns: number, least: number}} place `ns` fill the width
 * @param {string} colour
 */
export function paintAxis(context, facts, { left, width, top, ns, least }, colour) {
	context.font = `11px ${FONT}`;
	context.fillStyle = colour;
	context.textAlign = "right";
	if (goesByClock(facts)) context.fillText("UTC", left - 22, top + 11);
	context.textAlign = "center";
	for (const tick of findTicks(facts, width / 90, least)) {
		const x = left + ((tick.ns + (facts.buckets?.lead ?? 0)) / ns) * width;
		context.fillRect(Math.min(Math.round(x), left + width - 1), top, 1, 3);
		context.fillText(tick.label, Math.min(x, left + width - context.measureText(tick.label).width / 2), top + 11);
	}
}
