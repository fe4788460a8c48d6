// An operator's first day. Each test goes on from where the one before left the installation.

import assert from "node:assert/strict";
import writeWorkbook from "write-excel-file/universal";
import { ADMIN_TOKEN, iccid, MB } from "./support/installation.js";
import { suite } from "./support/suite.js";

const { scenario, api, carrier } = await suite();
const CARD = iccid(1);
const SCRIPT = `<script>window.ran = true</script><img src=x onerror="window.ran = true">`;

scenario("signing in needs a known token, works by keyboard, and keeps the link", { token: null }, async (tab) => {
  const { page } = tab;
  await tab.visit("/concurrency");
  await tab.assertAccessible();
  await page.keyboard.type("wrong\n");
  await tab.sees("The token is unknown or revoked.");
  assert.match(tab.takeErrors().join(), /^Failed to load resource.*401 \(Unauthorized\)$/);

  await page.getByLabel("Access token").fill(ADMIN_TOKEN);
  await page.keyboard.press("Enter");
  await page.getByRole("heading", { name: "Concurrency" }).waitFor();
  await tab.press("Sign out");
  await page.reload();
  await page.getByRole("heading", { name: "Sign in" }).waitFor();
});

scenario("a new installation leads to the import, which previews a workbook before it imports it", {}, async (tab) => {
  const rows = [
    ["卡号", "电话号码", "备注", "颜色"],
    [CARD, "14400000001", SCRIPT, "red"],
    [iccid(2), "14400000002", "", "blue"],
    ["12345", "14400000003", "", "green"],
  ];
  const buffer = Buffer.from(await (await writeWorkbook(rows).toBlob()).arrayBuffer());
  await tab.sees("Welcome to simpoll");
  await tab.assertAccessible();
  await tab.page.getByRole("link", { name: "Import your cards" }).click();

  await tab.page
    .getByLabel("Drop a file here")
    .setInputFiles({ name: "cards.xlsx", mimeType: "application/octet-stream", buffer });
  await tab.sees("This is a preview. Nothing has changed yet.");
  await tab.sees("Columns that were not read: 颜色");
  await tab.panel("Rejected rows").last().getByText("19 or 20 characters").waitFor();
  await tab.assertAccessible();
  assert.deepEqual((await api("GET", "/cards")).items, []);

  await tab.press("Import");
  await tab.page.getByRole("link", { name: "Show them" }).click();
  await tab.sees("In all: 2 cards");
});

scenario("a note that holds a script is text, and the page may run no script but its own", {}, async (tab) => {
  await api("PATCH", `/cards/${CARD}`, { note: `${SCRIPT}!` });
  for (const path of ["/cards", "/audit", `/cards/${CARD}`]) {
    await tab.visit(path);
    await tab.page.getByText(`${SCRIPT}!`).first().waitFor();
    assert.equal(await tab.page.evaluate(() => window.ran), undefined);
  }
  assert.deepEqual(tab.takeErrors(), []);

  await assert.rejects(tab.page.addScriptTag({ content: "window.ran = true" }), /Content Security Policy/);
  assert.equal(await tab.page.evaluate(() => window.ran), undefined);
  assert.match(tab.takeErrors().join(), /script-src 'self'/);
});

scenario("a card found by its last digits is seen to become verified", {}, async (tab) => {
  await api("POST", "/configs", {
    name: "Quick",
    real_name_check_enabled: true,
    real_name_check_interval: 1,
    card_data_check_enabled: true,
    card_data_check_interval: 1,
  });
  await tab.page.getByLabel("Find a card").fill(CARD.slice(-6));
  await tab.page.keyboard.press("Enter");
  await tab.sees("In all: 1 card");
  await tab.page.getByRole("link", { name: CARD }).click();
  await tab.sees("Quick", tab.panel("Polling"));
  await tab.sees("Unverified");

  await carrier("PATCH", `/cards/${CARD}`, { real_name_status: 1 });
  await tab.sees("Verified", tab.page.locator(".page-head"));
  await tab.sees("Real-name status changed");
});

scenario("a limit is changed, with a warning when it is high", {}, async (tab) => {
  await tab.visit("/concurrency");
  await tab.press("Change limit", tab.panel("Real-name"));
  await tab.fill("Limit", "300");
  await tab.dialog.getByText("may overload the gateway").waitFor();
  await tab.assertAccessible();
  await tab.fill("Limit", "80");
  await tab.confirm("Save");
  await tab.panel("Real-name").getByText("/ 80").waitFor();
  assert.equal((await api("GET", "/concurrency/realname")).max_concurrency, 80);
});

scenario("a card that uses up its package is seen to stop, and to resume after a top-up", {}, async (tab) => {
  const head = tab.page.locator(".page-head");
  await api("POST", "/packages", { iccid: CARD, name: "Starter", period: "cycle", allowance_bytes: 10 * MB });
  await tab.visit(`/cards/${CARD}`);
  await tab.sees("Running", tab.row("Starter"));

  await carrier("PATCH", `/cards/${CARD}`, { used_bytes: 11 * MB });
  await tab.sees("Stopped", head);
  await tab.sees("Meant to be stopped: Data used up");
  assert.equal((await carrier("GET", `/cards/${CARD}`)).status, "stopped");

  await tab.press("Top up");
  await tab.fill("Name", "Extra");
  await tab.fill("Allowance", "1.5");
  await tab.assertAccessible();
  await tab.confirm("Top up");
  await tab.sees("Active", head);
  await tab.sees("Carrier confirmed the resume");
  assert.equal((await api("GET", `/cards/${CARD}`)).remaining_bytes, 1536 * MB);
  assert.equal((await carrier("GET", `/cards/${CARD}`)).status, "active");
});

scenario("a new rule fires when the carrier goes down, and resolves when it is back", {}, async (tab) => {
  await tab.visit("/alerts?tab=rules");
  await tab.press("New rule");
  await tab.fill("Name", "Outage");
  await tab.choose("Measure", "Account down");
  await tab.fill("Lasting", "0");
  await tab.confirm("Create");

  await carrier("PUT", "/fault", { fault: "wrong_password" });
  await tab.page.getByRole("link", { name: "Overview" }).click();
  await tab.sees("Alert: Outage · default");
  await tab.page.getByRole("link", { name: "Alerts" }).click();
  await tab.sees("Firing", tab.row("Outage"));

  await carrier("DELETE", "/fault");
  await tab.sees("Resolved", tab.row("Outage"));
});
