// Runs tests in the Chromium on PATH, on graphs from the fixture program in $FGTRACE_BUILD.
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
const fixture = resolve(process.env.FGTRACE_BUILD ?? "build", "tests/unit/render/svg-fixture");

// A test's `open(name, {hash, ...options})` gives a page that shows the fixture of that name.
async function runWatched(browser, directory, body) {
	const faults = [];
	const open = async (name, { hash = "", ...options } = {}) => {
		const path = join(directory, `${name}.svg`);
		if (!existsSync(path)) writeFileSync(path, execFileSync(fixture, [name], { maxBuffer: 1e8 }));
		const url = pathToFileURL(path).href;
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
export function browserTests(title, tests) {
	const skip = !executablePath && "chromium is not on PATH";
	describe(title, () => {
		let browser;
		let directory;
		before(async () => {
			if (skip) return;
			directory = mkdtempSync(join(tmpdir(), "fgtrace-browser-"));
			// Playwright's own flags turn off background networking, updates and sync.
			browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
		});
		after(async () => {
			await browser?.close();
			if (directory) rmSync(directory, { recursive: true });
		});
		for (const [name, body] of Object.entries(tests))
			it(name, { skip }, () => runWatched(browser, directory, body));
	});
}
