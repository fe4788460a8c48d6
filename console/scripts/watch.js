// For the benchmarks: prints how long the overview takes to show its figures in a new browser
// profile, and then keeps it open. Usage: node watch.js URL TOKEN

import { launch, openTab } from "../tests/support/browser.js";

const [url, token] = process.argv.slice(2);
const browser = await launch();
const milliseconds = [];
for (const isLast of [false, false, false, false, true]) {
  const { page } = await openTab(browser, url, { token });
  const shown = await page.waitForFunction(() => document.querySelector(".figures") && performance.now());
  milliseconds.push(Math.round(await shown.jsonValue()));
  if (isLast) await page.locator(".chart canvas").first().waitFor();
  else await page.close();
}
console.log(JSON.stringify(milliseconds));
