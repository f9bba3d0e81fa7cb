// The controls that choose tasks, wait states and what a time is compared with.
import { STATES } from "./data.js";
import { button, make, picker } from "./dom.js";
import { period, share } from "./words.js";

/**
 * @typedef {import("./scene.js").Scene} Scene
 * @typedef {import("./data.js").Task} Task
 */

const MOST_OPTIONS = 500;

/**
 * A setting in force, with a button that drops it.
 * @param {string} label
 * @param {string} text
 * @param {() => void} drop
 */
export function chip(label, text, drop) {
	const cross = button("×", { class: "link", "aria-label": `Drop ${label.toLowerCase()} ${text}`, "data-key": false }, drop);
	return make("span", { class: "chip", title: text }, make("b", {}, label), make("span", {}, text), cross);
}

/**
 * By task, counted from 1: its weight in the whole graph.
 * @param {Scene} scene
 */
function weighTasks(scene) {
	return scene.keep("tasks", [], () => {
		const { task, end } = scene.graph.cells;
		const sums = new Float64Array(scene.report.facts.tasks.length + 1);
		const { weight } = scene.graph.runs;
		for (let cell = 0, run = 0; cell < task.length; cell++) for (; run < end[cell]; run++) sums[task[cell]] += weight[run];
		return sums;
	});
}

/**
 * Heaviest first. Tasks that give one value are one option, and those that give none are left out.
 * @param {Scene} scene
 * @param {string} chosen
 * @param {(task: Task) => string[] | false} optionOf
 */
function listTasks(scene, chosen, optionOf) {
	const sums = weighTasks(scene);
	/** @type {Map<string, {text: string, sum: number}>} */
	const options = new Map();
	scene.report.facts.tasks.forEach((task, at) => {
		const [value, text] = optionOf(task) || [];
		if (value) options.set(value, { text, sum: (options.get(value)?.sum ?? 0) + sums[at + 1] });
	});
	return [...options]
		.sort((a, b) => b[1].sum - a[1].sum)
		.filter(([value], rank) => rank < MOST_OPTIONS || value === chosen)
		.map(([value, { text, sum }]) => [value, `${text} · ${share(sum, scene.graph.total)}`]);
}

/**
 * @param {Scene} scene
 * @param {import("./view.js").Change} change
 */
export function makePickers(scene, change) {
	const { view, span, graph } = scene;
	const { process, thread } = view;
	const [processes, threads] = scene.keep("options", [process, thread], () => [
		listTasks(scene, process, (task) => [task.process, task.process]),
		listTasks(scene, thread, (task) => task.tid > 0 && (!process || task.process === process) && [String(task.tid), `${task.name} ${task.tid}`]),
	]);
	const states = STATES.slice(1).map((state) => [state, state]);
	const comparisons = [["", "No comparison"], ["rate", "vs. the rest, per second"], ["share", "vs. the rest, as shares"]];
	return [
		processes.length > 0 && picker("Process", [["", "All processes"], ...processes], process, (value) => change({ process: value, thread: "" })),
		threads.length > 0 && picker("Thread", [["", "All threads"], ...threads], thread, (value) => change({ thread: value })),
		graph.waits && !graph.baseline && picker("Wait state", [["", "All wait states"], ...states], view.state, (state) => change({ state })),
		span && chip("Time", period(span, scene.report.facts), () => change({ time: "", each: "", compare: "" })),
		span && !view.compare && button("Compare with the rest", { title: "Show what is different in the selected time (d)" }, () => change({ compare: "rate" })),
		span && view.compare && picker("Compare with the rest", comparisons, view.compare, (compare) => change({ compare })),
	];
}
