// The table of functions, and the callers and callees of one of them.
import { css, diffFill, mainColour } from "./colours.js";
import { button, fill, make } from "./dom.js";
import { sumNeighbours } from "./sums.js";
import { exactly } from "./view.js";
import { count, growth, share, weight } from "./words.js";

/**
 * @typedef {import("./scene.js").Scene} Scene
 * @typedef {import("./view.js").Change} Change
 * @typedef {{key: string, title: string, rank: (name: number) => number, cell: (name: number) => HTMLElement}} Column
 */

const PAGE = 200;

/**
 * Two numbers over a bar.
 * @param {string} amount
 * @param {string} note
 * @param {number} part
 * @param {number} colour
 */
function measure(amount, note, part, colour) {
	const style = `--part:${Math.min(1, part) * 100}%;--bar:${css(colour)}`;
	return make("td", { class: "measure", style }, make("div", {}, make("span", {}, amount), make("span", { class: "quiet" }, note)));
}

/**
 * @param {Scene} scene
 * @returns {Column[]}
 */
function columnsOf(scene) {
	const { graph } = scene;
	const whole = scene.total("after");
	/** @type {["self" | "total", string][]} */
	const kinds = [["self", "Self"], ["total", "Total"]];
	const after = scene.functions("after");
	const plain = kinds.map(([key, title]) => ({
		key,
		title,
		rank: (/** @type {number} */ name) => after[key][name],
		cell: (/** @type {number} */ name) => {
			const value = after[key][name];
			return measure(value ? weight(value, graph) : "", value ? share(value, whole) : "–", value / whole || 0, mainColour(graph));
		},
	}));
	if (!scene.isDiff) return plain;
	const before = scene.functions("before");
	const { scale } = scene;
	const larger = Math.max(whole, scene.total("before") * scale);
	const changes = kinds.map(([key, title]) => ({
		key: `${key}-change`,
		title: `Change in ${title.toLowerCase()}`,
		rank: (/** @type {number} */ name) => Math.abs(after[key][name] - before[key][name] * scale),
		cell: (/** @type {number} */ name) => {
			const [now, then] = [after[key][name], before[key][name] * scale];
			const size = Math.abs(now - then);
			const amount = Math.round(size) ? `${now < then ? "−" : "+"}${weight(size, graph)}` : "";
			return measure(amount, growth(now, then), size / larger, diffFill(Number(now > then), Number(now < then)));
		},
	}));
	// Every wait ends in the same few frames, so what changed shows only in its callers.
	return [...(graph.waits ? changes.reverse() : changes), plain[1]];
}

export class FunctionPane {
	/** @param {Change} change */
	constructor(change) {
		this.change = change;
		this.limit = PAGE;
		this.list = make("div", { id: "functions" });
		this.detail = make("aside", { id: "neighbours" });
		this.element = make("div", { class: "split" }, this.list, this.detail);
	}

	/**
	 * @param {Scene} scene
	 * @param {number} id
	 * @param {string} place
	 */
	nameCell(scene, id, place) {
		const name = scene.report.names[id];
		return make("td", { class: "function" }, button(name, { class: "link", title: name, "data-key": `${place} ${id}` }, () => this.change({ chosen: name })));
	}

	/** @param {Scene} scene */
	show(scene) {
		const { names } = scene.report;
		const columns = columnsOf(scene);
		const turned = scene.view.sort.startsWith("-");
		const wanted = scene.view.sort.slice(Number(turned));
		const sorted = wanted === "name" ? null : (columns.find(({ key }) => key === wanted) ?? columns[0]);
		const { total } = scene.functions("after");
		const before = scene.isDiff ? scene.functions("before").total : total;
		const matching = scene.matches?.names;
		const ids = Array.from(names.keys()).filter((id) => (total[id] || before[id]) && (!matching || matching[id]));
		ids.sort((a, b) => (names[a] < names[b] ? -1 : 1));
		if (sorted) ids.sort((a, b) => sorted.rank(b) - sorted.rank(a) || columns[1].rank(b) - columns[1].rank(a));
		if (turned) ids.reverse();
		const asked = names.indexOf(scene.view.chosen);
		const chosen = asked > 0 && (total[asked] || before[asked]) ? asked : ids[0];
		const headings = [...columns, { key: "name", title: "Function" }].map(({ key, title }) => {
			const current = key === (sorted?.key ?? "name");
			const order = turned === (key === "name") ? "descending" : "ascending";
			const action = () => this.change({ sort: current && !turned ? `-${key}` : key });
			return make("th", { "aria-sort": current && order, class: key === "name" ? "function" : "measure" }, button(title, { class: "link" }, action));
		});
		const rows = ids.slice(0, this.limit).map((id) => make("tr", { class: id === chosen && "chosen" }, ...columns.map(({ cell }) => cell(id)), this.nameCell(scene, id, "list")));
		const showMore = () => {
			this.limit *= 5;
			this.show(scene);
		};
		fill(
			this.list,
			make("table", {}, make("thead", {}, make("tr", {}, ...headings)), make("tbody", {}, ...rows)),
			ids.length > this.limit && button(`Show more of the ${count(ids.length)} functions`, { class: "more" }, showMore),
			!ids.length && make("p", { class: "empty" }, "No function matches."),
		);
		fill(this.detail, ...(chosen ? this.describe(scene, chosen) : []));
	}

	/**
	 * @param {Scene} scene
	 * @param {number} id
	 */
	describe(scene, id) {
		const name = scene.report.names[id];
		const { self, total } = scene.functions("after");
		const { callers, callees } = sumNeighbours(scene.forward, scene.nodes("after", scene.forward), id);
		/** @type {(title: string, weights: Map<number, number>) => HTMLElement} */
		const section = (title, weights) => {
			const rows = [...weights].sort((a, b) => b[1] - a[1]).slice(0, PAGE).map(([other, value]) =>
				make("tr", {}, measure(weight(value, scene.graph), share(value, total[id]), value / total[id], mainColour(scene.graph)), this.nameCell(scene, other, title)),
			);
			const heading = make("h3", {}, title, weights.size > PAGE && ` (the largest ${PAGE} of ${count(weights.size)})`);
			return make("section", { "aria-label": title }, heading, rows.length ? make("table", {}, ...rows) : make("p", { class: "quiet" }, "None"));
		};
		return [
			make("h2", { class: "name" }, name),
			make("p", { class: "quiet" }, `${weight(total[id], scene.graph)} in total, ${share(self[id], total[id])} of it in itself`),
			make(
				"div",
				{ class: "bar" },
				button("Find in the graph", {}, () => this.change({ page: "graph", search: exactly(name), zoom: "" })),
				button("Focus", {}, () => this.change({ page: "graph", focus: exactly(name), zoom: "" })),
				button("Hide", {}, () => this.change({ hide: [...scene.view.hide, exactly(name)], zoom: "" })),
			),
			section("Callers", callers),
			section("Callees", callees),
		];
	}
}
