import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launch, openTab } from "./browser.js";
import { install } from "./installation.js";

/** One installation and one browser for a file of tests. Any error in a browser's console fails its test. */
export async function suite() {
  const [installation, browser] = await Promise.all([install(), launch()]);
  after(() => Promise.all([browser.close(), installation.remove()]));

  function scenario(name, options, steps) {
    test(name, async (context) => {
      const tab = await openTab(browser, installation.url, options);
      context.after(() => tab.page.close());
      try {
        await steps(tab);
      } catch (error) {
        context.diagnostic(`The page read:\n${await tab.page.locator("body").innerText()}\n${tab.takeErrors()}`);
        throw error;
      }
      assert.deepEqual(tab.takeErrors(), []);
    });
  }
  return { ...installation, scenario };
}
