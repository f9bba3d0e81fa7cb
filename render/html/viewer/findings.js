// The findings, as the overview shows them.
import { button, make } from "./dom.js";
import { exactly } from "./view.js";

/** The graphs that show each kind best; the first that the report has is opened. */
const GRAPHS = new Map([
	["cpu-saturated", ["preemptors", "runq"]],
	["cpu-throttled", ["runq"]],
	["lock-contention", ["off-cpu"]],
	["deadlock", ["off-cpu"]],
	["io-wait", ["off-cpu"]],
	["fault-storm", ["page-faults"]],
	["memory-pressure", ["off-cpu"]],
	["switch-storm", ["context-switches", "off-cpu"]],
]);
const SHOWN_FRAMES = 6;

/**
 * @param {string} label
 * @param {string[]} stack root first
 */
function makeStack(label, stack) {
	if (!stack.length) return null;
	const leaf = `${stack.length > SHOWN_FRAMES ? "… › " : ""}${stack.slice(-SHOWN_FRAMES).map((name) => name.replace(/(\w)\(.*/, "$1")).join(" › ")}`;
	return make(
		"details",
		{},
		make("summary", {}, make("span", { class: "quiet" }, `${label} `), make("span", { class: "name" }, leaf)),
		make("ol", { class: "name" }, ...stack.map((name) => make("li", {}, name))),
	);
}

/**
 * @param {import("./data.js").Finding} finding
 * @param {import("./data.js").Facts} facts
 * @param {import("./view.js").Change} change
 */
export function makeFinding({ kind, process, summary, evidence, stack, related = [], next }, facts, change) {
	const names = facts.graphs.map(({ name }) => name);
	const event = (GRAPHS.get(kind) ?? names).find((name) => names.includes(name));
	const leaf = stack.filter((name) => !name.startsWith("[")).pop();
	const known = facts.tasks.some((task) => task.process === process);
	const search = leaf && event !== "preemptors" ? exactly(leaf) : "";
	const open = () => change({ page: "graph", event, search, process: known ? process : "", thread: "", zoom: "" });
	return make(
		"article",
		{ class: "finding" },
		make("div", { class: "bar" }, make("span", { class: "badge" }, kind), make("h3", {}, summary), event && button(`Show in ${event}`, {}, open)),
		evidence && make("p", {}, evidence),
		makeStack("Stack", stack),
		...related.map((other) => makeStack(other.label, other.stack)),
		next && make("p", {}, make("span", { class: "quiet" }, "Next "), make("code", {}, next)),
	);
}
