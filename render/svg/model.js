// The graph that data.c wrote, and what can be asked of it. Nothing here touches the page.
/* global showShare, showWeight */
/* exported Model */
"use strict";

/**
 * @typedef {object} Data
 * @property {string} unit
 * @property {string} one
 * @property {string} two
 * @property {string} sampleUnit
 * @property {string} otherName What the other palette stands for; empty if there is none.
 * @property {Sizes} sizes
 * @property {[string, string, string, number, number, string?][]} looks Name, kind, classes, two
 *   fills and, in a ratio graph, the words for the ratio.
 * @property {Weight[][]} frames Each before its children: look, row, total, samples, self, other
 *   and omitted weight, without the zeros at the end.
 *
 * @typedef {{name: string, kind: string, style: string, fill: number, otherFill: number,
 *   ratio: string}} Look
 *
 * @typedef {object} Frame
 * @property {number} index
 * @property {number} end The index after those of all its descendants.
 * @property {Frame | undefined} parent
 * @property {Look} look
 * @property {number} row
 * @property {Weight} total
 * @property {Weight} samples
 * @property {Weight} self
 * @property {number} otherShare
 * @property {number} omitted The weight of its children that the file leaves out.
 * @property {number} weight As the total, but it goes on where 64 bits end.
 */

const LARGEST_WEIGHT = "18446744073709551615";

class Model {
	/** @param {Data} data */
	constructor(data) {
		const { unit, one, two, sampleUnit } = data;
		/** @type {Unit} */
		this.unit = { unit, one, two };
		/** @type {Unit} */
		this.sampleUnit = {
			unit: sampleUnit,
			one: `1 ${sampleUnit.slice(0, -1)}`,
			two: `2 ${sampleUnit}`,
		};
		this.otherName = data.otherName;
		/** @type {Look[]} */
		this.looks = data.looks.map(([name, kind, style, fill, otherFill, ratio = ""]) => (
			{ name, kind, style, fill, otherFill, ratio }));
		this.frames = this.link(data.frames);
		this.root = this.frames[0];
	}

	/** @param {Weight[][]} rows */
	link(rows) {
		/** @type {Frame[]} */
		const path = [];
		const frames = rows.map((fields, index) => {
			const [look, row, total, samples = 0, self = 0, other = 0, omitted = 0] = fields;
			return (path[Number(row)] = {
				index,
				end: index + 1,
				parent: path[Number(row) - 1],
				look: this.looks[Number(look)],
				row: Number(row),
				total,
				samples,
				self,
				otherShare: Number(other) / Number(total),
				omitted: Number(omitted),
				weight: Number(self) + Number(omitted),
			});
		});
		for (const { parent, weight, end } of [...frames].reverse()) {
			if (!parent) continue;
			parent.weight += weight;
			parent.end = Math.max(parent.end, end);
		}
		return frames;
	}

	/**
	 * The text that frames.c puts after a name.
	 * @param {Frame} frame
	 */
	describe(frame) {
		let text = showWeight(frame.total, this.unit);
		if (frame.total === LARGEST_WEIGHT) text += " or more";
		text += `, ${showShare(frame.weight / this.root.weight)}`;
		if (this.unit.unit !== this.sampleUnit.unit)
			text += `, ${showWeight(frame.samples, this.sampleUnit)}`;
		if (this.otherName && frame.otherShare)
			text += `; ${this.otherName}: ${showShare(frame.otherShare)}`;
		return text + frame.look.ratio;
	}

	/**
	 * The root is no part of any stack, so it never matches.
	 * @param {RegExp} pattern
	 */
	find(pattern) {
		return new Set(this.looks.filter((look) => look !== this.root.look && pattern.test(look.name)));
	}

	/**
	 * The weight of the stacks through `top` that have a match, each counted once; and of those
	 * that may have one, in a frame that the file leaves out.
	 * @param {Set<Look>} matches
	 * @param {Frame} top
	 */
	measure(matches, top) {
		for (let caller = top.parent; caller; caller = caller.parent)
			if (matches.has(caller.look)) return { matched: top.weight, unknown: 0 };
		let matched = 0;
		let unknown = 0;
		for (let at = top.index; at < top.end; ) {
			const frame = this.frames[at];
			if (matches.has(frame.look)) {
				matched += frame.weight;
				at = frame.end;
			} else {
				unknown += frame.omitted;
				at++;
			}
		}
		return { matched, unknown };
	}
}
