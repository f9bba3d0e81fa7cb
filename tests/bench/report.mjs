// Usage: report.mjs FILE.html. Times what a reader does, each until the frame after it is drawn.
import { pathToFileURL } from "node:url";
import { launchChromium } from "../browser/harness.mjs";
import { drag, pointAt } from "../browser/report/page.mjs";

const ROUNDS = 7;

// Runs in the page. The first entry of `drawn` counts from navigation, the others from an input.
function watchDrawing() {
	window.drawn = [];
	const whenDrawn = (start) => requestAnimationFrame(() => setTimeout(() => window.drawn.push(performance.now() - start)));
	new MutationObserver((_, observer) => {
		if (!document.querySelector("main")) return;
		observer.disconnect();
		whenDrawn(0);
	}).observe(document, { childList: true, subtree: true });
	for (const type of ["pointerup", "keydown", "input"]) addEventListener(type, (event) => whenDrawn(event.timeStamp), true);
}

const times = new Map();

async function measure(page, label, action) {
	await action();
	await page.waitForFunction(() => window.drawn.length, null, { polling: 100 });
	times.set(label, [...(times.get(label) ?? []), await page.evaluate(() => window.drawn.splice(0)[0])]);
}

const browser = await launchChromium();
const url = pathToFileURL(process.argv[2]).href;
for (let round = 0; round < ROUNDS; round++) {
	const page = await browser.newPage({ viewport: { width: 1366, height: 768 } });
	await page.addInitScript(watchDrawing);
	await measure(page, "first draw of the graph (target: 1000 ms)", () => page.goto(`${url}#page=graph`));
	await page.mouse.move(...(await pointAt(page, 0.4, 20)));
	await measure(page, "zoom in (target: 50 ms)", async () => page.mouse.click(...(await pointAt(page, 0.4, 20))));
	await measure(page, "zoom out to all (target: 50 ms)", () => page.keyboard.press("Escape"));
	await measure(page, "a time range (target: 200 ms)", () => drag(page, [0.1, 0.5], [0.6 + round / 20, 0.5]));
	await measure(page, "compare it with the rest", () => page.keyboard.press("d"));
	await measure(page, "search", () => page.locator("#search").fill("Module1.*handle"));
	await measure(page, "reverse, the first time", () => page.getByRole("button", { name: "Reversed" }).click());
	await page.close();
}
await browser.close();
for (const [label, all] of times) {
	all.sort((a, b) => a - b);
	console.log(`${label.padEnd(62)} ${Math.round(all[ROUNDS >> 1])} ms (${Math.round(all[0])} to ${Math.round(all.at(-1))})`);
}
