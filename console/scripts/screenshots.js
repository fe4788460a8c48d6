// Saves a picture of every page in three looks, for judging a change by eye.

import { DESKTOP, launch, openTab, PHONE } from "../tests/support/browser.js";
import { PAGES, stock } from "../tests/support/fleet.js";
import { install } from "../tests/support/installation.js";

const folder = process.argv[2] ?? "../target/screenshots";
const LOOKS = {
  english: { viewport: DESKTOP },
  chinese: { viewport: DESKTOP, locale: "zh-CN", colorScheme: "dark" },
  phone: { viewport: PHONE, locale: "zh-CN" },
};

const [installation, browser] = await Promise.all([install(), launch()]);
await stock(installation);
for (const [look, options] of Object.entries(LOOKS)) {
  const tab = await openTab(browser, installation.url, options);
  for (const [index, path] of PAGES.entries()) {
    await tab.visit(path);
    const name = `${look}-${String(index).padStart(2, "0")}${path.replace(/\W+/g, "-")}`;
    await tab.page.screenshot({ path: `${folder}/${name}.png`, fullPage: true });
  }
  await tab.page.close();
}
await Promise.all([browser.close(), installation.remove()]);
console.log(`Saved in ${folder}`);
