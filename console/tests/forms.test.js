// Each form sends what the API takes, and means what it says.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { stock, STOPPED } from "./support/fleet.js";
import { iccid, MB, until } from "./support/installation.js";
import { suite } from "./support/suite.js";

const installation = await suite();
const { scenario, api } = installation;
await stock(installation);
const card = (number) => api("GET", `/cards/${iccid(number)}`);
const named = async (path, name) => (await api("GET", path)).items.find((item) => item.name === name);

scenario("bulk actions say how many cards they touch, and touch no others", {}, async (tab) => {
  await tab.visit("/cards?tag=meter");
  await tab.press("Edit");
  await tab.dialog.getByText("This affects 2 cards.").waitFor();
  await tab.fill("Note", "Basement");
  await tab.press("Edit", tab.dialog);
  await tab.sees("Changed 2 cards.");
  await tab.confirm("Close");
  assert.deepEqual([(await card(4)).note, (await card(4)).pool, (await card(6)).note], ["Basement", "Meters", null]);

  await tab.press("Give a package");
  await tab.fill("Allowance", "1");
  await tab.press("Give a package", tab.dialog);
  await tab.dialog.getByText("Given to 2 cards").waitFor();

  await tab.visit("/cards");
  await tab.page.getByLabel(`Select ${iccid(20)}`).check();
  await tab.press("Check now");
  await tab.press("Start");
  await tab.page.getByRole("link", { name: "Follow it" }).click();
  await tab.sees("Completed");
  assert.equal((await api("GET", "/triggers")).items[0].total, 1);

  await tab.visit("/cards");
  await tab.page.getByLabel(`Select ${iccid(20)}`).check();
  await tab.press("Delete");
  await tab.confirm("Delete 1 card");
  await tab.sees("In all: 29 cards");
});

scenario("an export holds the filtered list", {}, async (tab) => {
  await tab.visit("/cards?network_status=stopped");
  await tab.press("Export");
  await tab.choose("Format", "CSV");
  const [download] = await Promise.all([tab.page.waitForEvent("download"), tab.confirm("Export")]);
  assert.deepEqual((await readFile(await download.path(), "utf8")).match(/898604\d{14}/g), [STOPPED]);
});

scenario("a trigger's failures are exported", {}, async (tab) => {
  await tab.visit("/triggers/1");
  await tab.press("Export");
  await tab.choose("Format", "CSV");
  const [download] = await Promise.all([tab.page.waitForEvent("download"), tab.confirm("Export")]);
  assert.deepEqual((await readFile(await download.path(), "utf8")).match(/898604\d{14}/g), [iccid(7)]);
});

scenario("a template is downloaded, and can be dropped on the page", {}, async (tab) => {
  await tab.visit("/import");
  const [download] = await Promise.all([tab.page.waitForEvent("download"), tab.press("Download a template")]);
  const { x, y } = await tab.page.locator(".drop-zone strong").boundingBox();
  const data = { items: [], files: [await download.path()], dragOperationsMask: 1 };
  const browser = await tab.page.context().newCDPSession(tab.page);
  for (const type of ["dragEnter", "dragOver", "drop"]) {
    await browser.send("Input.dispatchDragEvent", { type, x, y, data });
  }
  await tab.sees("This is a preview. Nothing has changed yet.");
});

scenario("a package for an unknown card is shown as waiting for it", {}, async (tab) => {
  await api("POST", "/packages/import", `iccid,allowance,period\n${iccid(999)},1GB,once`);
  await tab.visit("/import?tab=packages");
  await tab.row(iccid(999)).getByText("1 GB").waitFor();
});

scenario("a card is checked, held, resumed, edited, replaced and refunded from its page", {}, async (tab) => {
  await tab.visit(`/cards/${iccid(6)}`);
  await tab.press("Check now");
  await tab.confirm("Check now");
  await tab.press("Stop");
  await tab.choose("Stop reason", "Unpaid");
  await tab.confirm("Stop");
  await tab.page.getByText("Meant to be stopped: Unpaid").waitFor();
  await tab.press("Resume");
  await tab.confirm("Resume");
  assert.deepEqual((await card(6)).stop_reasons, []);

  await tab.pressInMenu("Edit");
  await tab.fill("Phone number", "");
  await tab.confirm("Save");
  assert.equal((await card(6)).msisdn, null);

  await tab.pressInMenu("Replace");
  await tab.fill("New card's ICCID", iccid(6));
  await tab.press("Replace", tab.dialog);
  await tab.dialog.getByText("Refused:").waitFor();
  assert.match(tab.takeErrors().join(), /^Failed to load resource/);
  await tab.fill("New card's ICCID", iccid(8));
  await tab.confirm("Replace");

  await tab.visit(`/cards/${iccid(8)}`);
  await tab.pressInMenu("Adjust balance", tab.row("Monthly 500 MB"));
  await tab.fill("Add to usage", "-10");
  await tab.choose("Unit", "MB");
  await tab.fill("Reason", "Goodwill");
  await tab.confirm("Adjust balance");
  assert.equal((await card(8)).remaining_bytes, 100 * MB);
  await tab.press("Refund");
  await tab.confirm("Refund");
  await tab.sees("Refunded");
});

scenario("a config shows how many cards it would match before it is saved", {}, async (tab) => {
  await tab.visit("/configs");
  await tab.press("New config");
  await tab.fill("Name", "Tills");
  await tab.fill("Tag", "pos");
  await tab.fill("Real-name check every", "");
  await tab.fill("Usage check every", "2");
  await tab.dialog.getByText("It would match 2 cards.").waitFor();
  await tab.assertAccessible();
  await tab.confirm("Create");
  const saved = await named("/configs", "Tills");
  assert.deepEqual([saved.real_name_check_enabled, saved.card_data_check_interval], [false, 7200]);

  await tab.press("Edit", tab.row("Tills"));
  await tab.fill("Priority (lowest wins)", "7");
  await tab.confirm("Save");
  assert.deepEqual(await named("/configs", "Tills"), { ...saved, priority: 7 });
});

scenario("the brake is released, and a policy is set", {}, async (tab) => {
  await tab.page.getByRole("alert").filter({ hasText: "The brake holds the stops of" }).getByRole("link").click();
  await tab.press("Release", tab.row("Data used up"));
  await tab.press("Release", tab.dialog);
  await tab.dialog.getByText("Released 1 card").waitFor();
  await until(async () => (await card(2)).network_status === "stopped");

  await tab.visit("/stops?tab=policies");
  await tab.press("New policy");
  await tab.choose("Applies to", "Tag");
  await tab.fill("Tag", "retail");
  await tab.choose("Stop when real-name is lost", "Yes");
  await tab.confirm("Save");
  assert.equal((await named("/policies", "retail")).policy.stop_unverified, true);
});

scenario("a pool is made and given cards", {}, async (tab) => {
  await tab.visit("/pools");
  await tab.press("New pool");
  await tab.fill("Name", "Vans");
  await tab.confirm("Create");
  await tab.press("Add cards", tab.row("Vans"));
  await tab.fill("ICCID", `${iccid(10)}\n${iccid(11)}\n`);
  await tab.confirm("Add cards");
  await tab.sees("2 cards", tab.row("Vans"));
});

scenario("the same package is sold twice without leaving the page", {}, async (tab) => {
  const sell = async () => {
    await tab.press("New package");
    await tab.fill("For the card (ICCID)", iccid(12));
    await tab.fill("Allowance", "1");
    await tab.confirm("New package");
  };
  await tab.visit("/packages");
  await sell();
  await sell();
  assert.equal((await api("GET", `/packages?iccid=${iccid(12)}`)).items.length, 2);
});

scenario("a channel and a subscription are made, renamed without their secrets, and tested", {}, async (tab) => {
  const receiver = createServer((_, response) => response.end('{"errcode":0}')).listen(0, "127.0.0.1");
  await once(receiver.unref(), "listening");
  const address = `http://127.0.0.1:${receiver.address().port}/hook`;
  const renameAndTest = async () => {
    await tab.press("Edit", tab.row("Night"));
    await tab.fill("Name", "Night shift");
    await tab.confirm("Save");
    await tab.press("Test", tab.row("Night shift"));
    await tab.press("Send");
    await tab.sees("It was delivered.");
  };

  await tab.visit("/alerts?tab=channels");
  await tab.press("New channel");
  await tab.fill("Name", "Night");
  await tab.fill("Webhook address", address);
  await tab.confirm("Create");
  await renameAndTest();

  await tab.visit("/events");
  await tab.press("New subscription");
  await tab.fill("Name", "Night");
  await tab.fill("Address", address);
  await tab.press("Create");
  await tab.dialog.getByText("whsec_").waitFor();
  await tab.confirm("Close");
  await renameAndTest();
  receiver.closeAllConnections();
});

scenario("a silence, a retention time, a pause and a token are set", {}, async (tab) => {
  await tab.visit("/alerts?tab=silences");
  await tab.press("New silence");
  await tab.fill("Reason", "Moving racks");
  await tab.confirm("New silence");
  await tab.sees("Moving racks");

  await tab.visit("/cleanup");
  await tab.press("Edit", tab.row("Audit log"));
  await tab.fill("Days to keep", "1234");
  await tab.sees("Rows that the next run would remove: 0");
  await tab.confirm("Save");
  await tab.sees("1234 days");

  await tab.visit("/accounts");
  await tab.press("Pause calls");
  await tab.fill("Reason", "New contract");
  await tab.confirm("Pause calls");
  await tab.sees("Paused");

  await tab.visit("/tokens");
  await tab.press("New token");
  await tab.fill("Name", "support");
  await tab.press("Create");
  const headers = { Authorization: `Bearer ${await tab.dialog.locator(".secret").innerText()}` };
  const caller = await (await fetch(`${installation.url}/api/v1/me`, { headers })).json();
  assert.deepEqual(caller, { name: "support", role: "viewer" });
});
