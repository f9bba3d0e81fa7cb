// Numbers as people read them. The results are those of base/units.c.
/* exported showShare, showWeight */
"use strict";

/**
 * A whole number, in a string if a double cannot hold it.
 * @typedef {number | string} Weight
 */

/**
 * A unit, and how a count of one and of two are written in it.
 * @typedef {{unit: string, one: string, two: string}} Unit
 */

/** @type {Map<string, {step: number, names: string[]}>} */
const SCALES = new Map([
	["ns", { step: 1000, names: ["ns", "us", "ms", "s"] }],
	["bytes", { step: 1024, names: ["B", "KiB", "MiB", "GiB", "TiB"] }],
]);

/**
 * As printf, which rounds an exact half to even where toFixed() rounds it up.
 * @param {number} value
 * @param {number} decimals
 */
function showFixed(value, decimals) {
	if ((value * 2 ** (decimals + 1)) % 2 !== 1) return value.toFixed(decimals);
	const scale = 10 ** decimals;
	return ((2 * Math.round((value * scale) / 2)) / scale).toFixed(decimals);
}

/** @param {Weight} count */
function showCount(count) {
	return String(BigInt(count)).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** @param {number} share */
function showShare(share) {
	if (share > 0 && share < 0.001) return "<0.1%";
	return `${showFixed(share < 1 && share > 0.999 ? 99.9 : share * 100, 1)}%`;
}

/**
 * @param {Weight} weight
 * @param {Unit} unit
 */
function showWeight(weight, { unit, one, two }) {
	const scale = SCALES.get(unit);
	if (!scale) return weight === 1 ? one : showCount(weight) + two.slice(1);
	const { step, names } = scale;
	let value = Number(weight);
	if (value < step) return `${value} ${names[0]}`;
	let at = 0;
	for (; value >= step - 0.5 && at + 1 < names.length; at++) value /= step;
	if (value >= 999.5) return `${showCount(Math.floor(value + 0.5))} ${names[at]}`;
	return `${showFixed(value, Number(value < 9.995) + Number(value < 99.95))} ${names[at]}`;
}
