import axe from "axe-core";
import assert from "node:assert/strict";
import { chromium } from "playwright-core";
import { ADMIN_TOKEN, PATIENCE } from "./installation.js";

export const DESKTOP = { width: 1440, height: 900 };
export const PHONE = { width: 375, height: 740 };

export function launch() {
  return chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
}

/** A new browser profile. Whatever goes wrong in it is collected until `takeErrors` is called. */
export async function openTab(browser, url, { token = ADMIN_TOKEN, ...options } = {}) {
  const defaults = { baseURL: url, viewport: DESKTOP, locale: "en-US", reducedMotion: "reduce" };
  const page = await browser.newPage({ ...defaults, ...options });
  page.setDefaultTimeout(PATIENCE);
  const errors = [];
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  page.on("pageerror", (error) => errors.push(error.stack));
  page.on("request", (request) => new URL(request.url()).origin === url || errors.push(`asked for ${request.url()}`));
  if (token) await page.goto(`/#token=${token}`);

  const dialog = page.getByRole("dialog");
  const press = (name, within = page) => within.getByRole("button", { name, exact: true }).click();
  const tab = {
    page,
    dialog,
    press,
    takeErrors: () => errors.splice(0),
    row: (text) => page.getByRole("row").filter({ hasText: text }),
    panel: (name) => page.locator("section").filter({ has: page.getByRole("heading", { name, exact: true }) }),
    sees: (text, within = page) => within.getByText(text, { exact: true }).first().waitFor(),
    fill: (label, text) => dialog.getByLabel(label, { exact: true }).fill(text),

    async visit(path) {
      await page.goto(path);
      await tab.settled();
    },

    async settled() {
      await page.getByRole("heading", { level: 1 }).waitFor();
      await page.locator("[aria-busy=true], .chart:not(:has(canvas))").first().waitFor({ state: "detached" });
    },

    async choose(label, option, within = dialog) {
      await within.getByRole("combobox", { name: label }).first().click();
      await page.getByRole("option", { name: option, exact: true }).click();
    },

    async pressInMenu(name, within = page.locator(".page-head")) {
      await press("More", within);
      await page.getByRole("menuitem", { name, exact: true }).click();
    },

    /** Sends the open dialog, and waits until it has closed. */
    async confirm(name) {
      await press(name, dialog);
      await dialog.waitFor({ state: "detached" });
    },

    async assertAccessible() {
      if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
      const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
      const serious = violations
        .filter(({ impact }) => impact === "serious" || impact === "critical")
        .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
      assert.deepEqual(serious, [], `${page.url()}\n${serious.join("\n")}`);
    },
  };
  return tab;
}
