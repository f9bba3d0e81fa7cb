// A graph's tree after focusing, hiding, collapsing and reversing, as in profile/transform.c.
// Shapes hold no weights, so choosing another time or task leaves them as they are.
import { KIND } from "./data.js";
import { compile } from "./view.js";

/** @typedef {import("./data.js").Graph} Graph */

/**
 * A node comes after its parent. `ofCell` gives the node at which a cell's stack ends, or -1.
 * @typedef {{parent: Int32Array, frame: Int32Array, ofCell: Int32Array}} Nodes
 */

/**
 * Children are in the order of their names; 0 is none.
 * @typedef {Nodes & {name: Int32Array, child: Int32Array, sibling: Int32Array}} Shape
 */

class Builder {
	/** @param {Int32Array} nameOfFrame */
	constructor(nameOfFrame) {
		this.nameOfFrame = nameOfFrame;
		this.size = 1;
		this.parent = new Int32Array(1024);
		this.frame = new Int32Array(1024);
		this.slots = new Int32Array(2048);
	}

	/**
	 * @param {number} parent
	 * @param {number} name
	 */
	findSlot(parent, name) {
		const mask = this.slots.length - 1;
		const mixed = Math.imul(parent, 0x9e3779b1) ^ Math.imul(name, 0x85ebca6b);
		for (let at = (mixed ^ (mixed >>> 15)) & mask; ; at = (at + 1) & mask) {
			const node = this.slots[at];
			if (!node || (this.parent[node] === parent && this.nameOfFrame[this.frame[node]] === name)) return at;
		}
	}

	grow() {
		const { parent, frame, size } = this;
		(this.parent = new Int32Array(size * 4)).set(parent);
		(this.frame = new Int32Array(size * 4)).set(frame);
		this.slots = new Int32Array(size * 8);
		for (let node = 1; node < size; node++) this.slots[this.findSlot(parent[node], this.nameOfFrame[frame[node]])] = node;
	}

	/**
	 * @param {number} parent
	 * @param {number} frame
	 */
	child(parent, frame) {
		if (this.size === this.parent.length) this.grow();
		const at = this.findSlot(parent, this.nameOfFrame[frame]);
		if (!this.slots[at]) {
			this.parent[this.size] = parent;
			this.frame[this.size] = frame;
			this.slots[at] = this.size++;
		}
		return this.slots[at];
	}

	/** @param {Int32Array} ofCell */
	finish(ofCell) {
		return { parent: this.parent.slice(0, this.size), frame: this.frame.slice(0, this.size), ofCell };
	}
}

/**
 * By name: 1 for those that match any of the patterns.
 * @param {string[]} names
 * @param {string[]} patterns
 */
export function matchNames(names, patterns) {
	const compiled = patterns.filter(Boolean).map(compile);
	return Uint8Array.from(names, (name, id) => Number(id > 0 && compiled.some((pattern) => pattern.test(name))));
}

/**
 * @param {Graph} graph
 * @param {Nodes} nodes
 * @param {string[]} names
 * @param {import("./view.js").View} view
 * @returns {Nodes}
 */
function prune({ frames }, { parent, frame, ofCell }, names, { focus, hide, collapse }) {
	const focused = matchNames(names, [focus]);
	const hidden = matchNames(names, hide);
	const builder = new Builder(frames.name);
	const moved = new Int32Array(parent.length);
	moved[0] = focus ? -1 : 0;
	for (let node = 1; node < parent.length; node++) {
		const name = frames.name[frame[node]];
		const under = moved[parent[node]] < 0 && focused[name] ? 0 : moved[parent[node]];
		const caller = builder.frame[Math.max(0, under)];
		const repeats = collapse && frames.name[caller] === name && frames.kind[caller] !== KIND.task;
		moved[node] = under < 0 || hidden[name] || repeats ? under : builder.child(under, frame[node]);
	}
	return builder.finish(ofCell.map((node) => moved[node] || (node && builder.child(0, frames.name.length - 1))));
}

/**
 * @param {Graph} graph
 * @param {Nodes} nodes
 * @returns {Nodes}
 */
function reverse(graph, { parent, frame, ofCell }) {
	const builder = new Builder(graph.frames.name);
	const moved = new Int32Array(parent.length);
	for (const leaf of ofCell) {
		if (leaf <= 0 || moved[leaf]) continue;
		let at = 0;
		for (let node = leaf; node; node = parent[node]) at = builder.child(at, frame[node]);
		moved[leaf] = at;
	}
	return builder.finish(ofCell.map((leaf) => (leaf < 0 ? leaf : moved[leaf])));
}

/**
 * @param {Graph} graph
 * @param {Nodes} nodes
 * @param {Int32Array} order the names' numbers, in the order of the names
 * @returns {Shape}
 */
function link(graph, nodes, order) {
	const { parent, frame } = nodes;
	const name = new Int32Array(parent.length);
	const child = new Int32Array(parent.length);
	const sibling = new Int32Array(parent.length);
	// The nodes of each name are first chained through `sibling`.
	const heads = new Int32Array(order.length);
	for (let node = 1; node < parent.length; node++) {
		name[node] = graph.frames.name[frame[node]];
		sibling[node] = heads[name[node]];
		heads[name[node]] = node;
	}
	for (let rank = order.length - 1; rank >= 0; rank--)
		for (let node = heads[order[rank]], next = 0; node; node = next) {
			next = sibling[node];
			sibling[node] = child[parent[node]];
			child[parent[node]] = node;
		}
	return { ...nodes, name, child, sibling };
}

/** @param {string[]} names */
export function orderNames(names) {
	return Int32Array.from(names.map((_, id) => id).sort((a, b) => (names[a] < names[b] ? -1 : 1)));
}

/**
 * @param {Graph} graph
 * @param {import("./data.js").Report} report
 * @param {Int32Array} order
 * @param {import("./view.js").View} view
 */
export function shapeForward(graph, { names, facts }, order, view) {
	const changed = view.focus || view.hide.length || view.collapse;
	const stored = { parent: graph.parent, frame: graph.frame, ofCell: graph.cells.node };
	const nodes = facts.reversed ? reverse(graph, stored) : stored;
	return link(graph, changed ? prune(graph, nodes, names, view) : nodes, order);
}

/**
 * @param {Graph} graph
 * @param {Shape} forward
 * @param {Int32Array} order
 */
export function shapeReversed(graph, forward, order) {
	return link(graph, reverse(graph, forward), order);
}
