// Runs tests in the Chromium on PATH, on files that the programs in $FGTRACE_BUILD make.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { after, before, describe, it } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const executablePath = (process.env.PATH ?? "")
	.split(delimiter)
	.map((directory) => join(directory, "chromium"))
	.find((path) => existsSync(path));
export const noChromium = !executablePath && "chromium is not on PATH";
// Playwright's own flags turn off background networking, updates and sync.
export const launchChromium = () => chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
export const built = (path) => resolve(process.env.FGTRACE_BUILD ?? "build", path);

function makeSvg(directory, name) {
	const path = join(directory, `${name}.svg`);
	if (!existsSync(path)) writeFileSync(path, execFileSync(built("tests/unit/render/svg-fixture"), [name], { maxBuffer: 1e8 }));
	return path;
}

// A test's `open(name, {hash, ...options})` gives a page that shows the fixture of that name.
async function runWatched(browser, make, body) {
	const faults = [];
	const open = async (name, { hash = "", ...options } = {}) => {
		const url = pathToFileURL(make(name)).href;
		const page = await browser.newPage({ viewport: { width: 1200, height: 800 }, ...options });
		page.on("pageerror", (error) => faults.push(`error: ${error}`));
		page.on("console", (message) => faults.push(`console: ${message.text()}`));
		page.on("request", (request) => {
			if (request.url().split("#")[0] !== url) faults.push(`request: ${request.url()}`);
		});
		await page.goto(url + hash);
		return page;
	};
	try {
		await body(open);
	} finally {
		for (const context of browser.contexts()) await context.close();
	}
	assert.deepEqual(faults, []);
}

// Registers the tests, which share one browser. Each fails on any console output or request.
// `make(directory, name)` gives the path of a fixture. A test's second argument is node:test's.
export function browserTests(title, tests, make = makeSvg) {
	describe(title, () => {
		let browser;
		let directory;
		before(async () => {
			if (noChromium) return;
			directory = mkdtempSync(join(tmpdir(), "fgtrace-browser-"));
			browser = await launchChromium();
		});
		after(async () => {
			await browser?.close();
			if (directory) rmSync(directory, { recursive: true });
		});
		for (const [name, body] of Object.entries(tests))
			it(name, { skip: noChromium }, (context) =>
				runWatched(browser, (fixture) => make(directory, fixture), (open) => body(open, context)),
			);
	});
}
