// The findings, as the overview shows them.
import { KIND } from "./data.js";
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
const SHOWN_FRAMES = 4;

/**
 * Stacks end alike in the kernel, so it is the program's own last frames that tell one from another.
 * @param {string[]} stack root first
 * @param {Set<string>} kernel
 */
function ownFrames(stack, kernel) {
	const own = stack.filter((name) => !kernel.has(name));
	return own.length ? own : stack;
}

/**
 * @param {import("./data.js").Report} report
 * @param {number} index of a graph
 */
function kernelNames(report, index) {
	const { name, kind } = report.graph(index).frames;
	return new Set(Array.from(name.filter((_, frame) => kind[frame] === KIND.kernel), (id) => report.names[id]));
}

/**
 * @param {string} label
 * @param {string[]} stack
 * @param {Set<string>} kernel
 */
function makeStack(label, stack, kernel) {
	if (!stack.length) return null;
	const own = ownFrames(stack, kernel);
	const leaf = [own.length > SHOWN_FRAMES && "…", ...own.slice(-SHOWN_FRAMES), own.length < stack.length && "…"].filter(Boolean).join(" › ");
	return make(
		"details",
		{},
		make("summary", {}, make("span", { class: "quiet" }, `${label} `), make("span", { class: "name" }, leaf)),
		make("ol", { class: "name" }, ...stack.map((name) => make("li", {}, name))),
	);
}

/**
 * @param {import("./data.js").Finding} finding
 * @param {import("./data.js").Report} report
 * @param {import("./view.js").Change} change
 */
export function makeFinding({ kind, process, summary, evidence, stack, related = [], next }, report, change) {
	const { facts } = report;
	const names = facts.graphs.map(({ name }) => name);
	const event = (GRAPHS.get(kind) ?? names).find((name) => names.includes(name));
	const kernel = kernelNames(report, event ? names.indexOf(event) : 0);
	const leaf = ownFrames(stack, kernel).filter((name) => !name.startsWith("[")).pop();
	const known = facts.tasks.some((task) => task.process === process);
	const search = leaf && event !== "preemptors" ? exactly(leaf) : "";
	const open = () => change({ page: "graph", event, search, process: known ? process : "", thread: "", state: "", time: "", each: "", focus: "", zoom: "" });
	return make(
		"article",
		{ class: "finding" },
		make("div", { class: "bar" }, make("span", { class: "badge" }, kind), make("h3", {}, summary), event && button(`Show in ${event}`, {}, open)),
		evidence && make("p", {}, evidence),
		makeStack("Stack", stack, kernel),
		...related.map((other) => makeStack(other.label, other.stack, kernel)),
		next && make("p", {}, make("span", { class: "quiet" }, "Next "), make("code", {}, next)),
	);
}
