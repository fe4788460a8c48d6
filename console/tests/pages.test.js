// What holds on every page.

import assert from "node:assert/strict";
import { PHONE } from "./support/browser.js";
import { PAGES, stock, STOPPED } from "./support/fleet.js";
import { suite } from "./support/suite.js";

const installation = await suite();
const { scenario, api } = installation;
await stock(installation);
const tokenOf = async (role) => (await api("POST", "/tokens", { name: role, role })).token;

const LOOKS = {
  "in English, light, on a desktop": {},
  "in Chinese, dark, on a phone": { locale: "zh-CN", colorScheme: "dark", viewport: PHONE },
};

for (const [look, options] of Object.entries(LOOKS)) {
  scenario(`every page is accessible and fits its window ${look}`, options, async (tab) => {
    for (const path of PAGES) {
      await tab.visit(path);
      await tab.assertAccessible();
      const overflow = await tab.page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
      assert.equal(overflow, 0, path);
    }
  });
}

scenario(
  "language and theme follow the browser until they are switched",
  { locale: "zh-TW", colorScheme: "dark" },
  async (tab) => {
    const scheme = () => tab.page.evaluate(() => getComputedStyle(document.documentElement).colorScheme);
    await tab.page.getByRole("heading", { name: "总览" }).waitFor();
    assert.equal(await scheme(), "dark");
    await tab.press("浅色模式");
    await tab.press("English");
    await tab.page.getByRole("heading", { name: "Overview" }).waitFor();
    assert.equal(await scheme(), "light");
  },
);

scenario("a viewer is offered nothing that changes anything", { token: await tokenOf("viewer") }, async (tab) => {
  const offered = new Set();
  for (const path of PAGES) {
    await tab.visit(path);
    for (const label of await tab.page.locator("main button").allInnerTexts()) offered.add(label);
  }
  offered.delete("");
  const reading = ["Download rejected rows", "Export", "Messages", "More filters", "Show earlier", "Usage report"];
  assert.deepEqual(
    [...offered].filter((label) => !reading.includes(label)),
    [],
  );
  assert.equal(await tab.page.getByRole("link", { name: "Tokens" }).count(), 0);
});

scenario(
  "an operator may top up and stop, but not change limits or release",
  { token: await tokenOf("operator") },
  async (tab) => {
    const buttons = async (path) => {
      await tab.visit(path);
      return (await tab.page.locator("main button").allInnerTexts()).filter(Boolean);
    };
    assert.deepEqual((await buttons(`/cards/${STOPPED}`)).slice(0, 3), ["Top up", "Check now", "Stop"]);
    assert.deepEqual(await buttons("/concurrency"), []);
    assert.deepEqual(await buttons("/stops?tab=brake"), ["Export"]);

    await api("DELETE", "/tokens/operator");
    await tab.page.getByRole("heading", { name: "Sign in" }).waitFor();
    for (const error of tab.takeErrors()) assert.match(error, /401/);
  },
);

scenario("a list pages, keeps its filter in the address, and says when it is empty", {}, async (tab) => {
  const links = tab.page.locator("a.iccid");
  await tab.visit("/cards");
  assert.equal(await links.count(), 20);
  await tab.press("Next page");
  await links.nth(10).waitFor({ state: "detached" });
  assert.equal(await links.count(), 10);

  await tab.choose("Network", "Stopped", tab.page);
  await tab.page.waitForURL("/cards?network_status=stopped");
  await tab.page.reload();
  await tab.settled();
  assert.deepEqual(await links.allInnerTexts(), [STOPPED]);
  await tab.choose("Real-name", "Unverified", tab.page);
  await tab.sees("Nothing matches this filter.");
});

scenario("a list shows that it is loading, that it failed, and recovers", {}, async (tab) => {
  const request = new Promise((resolve) => tab.page.route("**/api/v1/pools*", resolve, { times: 1 }));
  await tab.page.getByRole("link", { name: "Pools" }).click();
  const held = await request;
  await tab.page.getByRole("status", { name: "Loading" }).waitFor();
  await held.fulfill({ status: 503 });
  await tab.sees("The database or Redis cannot be reached.");
  await tab.sees("Meters");
  assert.match(tab.takeErrors().join(), /^Failed to load resource.*503/);
});

scenario("a menu and its dialog are worked by keyboard alone", {}, async (tab) => {
  const { keyboard } = tab.page;
  await tab.visit(`/cards/${STOPPED}`);
  await tab.page.locator(".page-head").getByRole("button", { name: "More" }).focus();
  await keyboard.press("Enter");
  await tab.page.getByRole("menuitem", { name: "Stop" }).and(tab.page.locator(":focus")).waitFor();
  await keyboard.press("Enter");
  await tab.dialog.locator(":focus").waitFor();
  await keyboard.press("Escape");
  await tab.dialog.waitFor({ state: "detached" });
});
