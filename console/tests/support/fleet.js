// A small fleet in which every page has something to show.

import { iccid, MB, until } from "./installation.js";

export const STOPPED = iccid(1);

export const PAGES = [
  "/",
  "/cards",
  `/cards/${STOPPED}`,
  "/packages",
  "/pools",
  "/stops",
  "/stops?tab=brake",
  "/stops?tab=observed",
  "/stops?tab=policies",
  "/import",
  "/configs",
  "/concurrency",
  "/accounts",
  "/triggers",
  "/triggers/1",
  "/alerts",
  "/alerts?tab=rules",
  "/alerts?tab=channels",
  "/alerts?tab=silences",
  "/events",
  "/events?tab=feed",
  "/cleanup",
  "/audit",
  "/tokens",
];

export async function stock({ api, carrier, url }) {
  const tags = ["", "pos", "pos", "trial", "meter", "meter"];
  const rows = Array.from({ length: 30 }, (_, n) => `${iccid(n + 1)},1440000${1000 + n},${tags[n + 1] ?? ""}`);
  await api("POST", "/cards/import", ["iccid,msisdn,tags", ...rows, "not-a-card,,"].join("\n"));
  await api("PATCH", `/cards/${STOPPED}`, { note: "Till 2, Harbour Road" });
  await api("PUT", "/policies/account/default", { brake_budget: 1 });
  await api("PUT", "/policies/tag/trial", { enforcement: "observe" });
  await api("POST", "/packages", {
    pool: "Meters",
    name: "Shared 10 GB",
    period: "cycle",
    allowance_bytes: 10240 * MB,
  });
  await api("POST", "/cards/bulk-edit", { filter: { tag: "meter" }, edit: { pool: "Meters" } });

  await carrier("PATCH", `/cards/${iccid(7)}`, { unknown: true });
  await api("POST", "/triggers", { task_type: "realname", filter: {} });

  // The first card is stopped, the brake holds the second, and the third is only observed.
  for (const [number, used] of [
    [1, 520],
    [2, 505],
    [3, 600],
    [6, 410],
  ]) {
    const card = iccid(number);
    await carrier("PATCH", `/cards/${card}`, { used_bytes: used * MB, real_name_status: 1 });
    await api("POST", "/packages", { iccid: card, name: "Monthly 500 MB", period: "cycle", allowance_bytes: 500 * MB });
    for (const task_type of ["realname", "carddata"]) await api("POST", `/cards/${card}/check`, { task_type });
  }

  await api("POST", "/tokens", { name: "shop", role: "operator" });
  await api("POST", "/cleanup/runs");
  const receiver = { url: `${url}/healthz`, secret: `whsec_${btoa("x".repeat(32))}` };
  await api("POST", "/alerts/channels", {
    name: "On call",
    enabled: false,
    settings: { kind: "webhook", ...receiver },
  });
  await api("POST", "/events/subscriptions", {
    name: "Shop",
    enabled: false,
    kinds: ["stopped", "resumed"],
    ...receiver,
  });
  const ends_at = new Date(Date.now() + 3_600_000).toISOString();
  await api("POST", "/alerts/silences", { task_type: "package", ends_at, reason: "Carrier maintenance" });

  await until(async () => (await api("GET", `/cards/${STOPPED}`)).network_status === "stopped");
  await until(async () => (await api("GET", "/alerts?state=firing")).items.length > 0);
}
