// The real binary, twice: as a carrier simulator, and as a server in a temporary folder.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as pause } from "node:timers/promises";
import { binary } from "./binary.js";

export const ADMIN_TOKEN = "the-console-tests-admin-token";
export const PATIENCE = 60_000;
export const MB = 1 << 20;

export function iccid(number) {
  return `898604${String(number).padStart(14, "0")}`;
}

export async function install() {
  const folder = await mkdtemp(join(tmpdir(), "simpoll-console-"));
  const children = [];
  process.once("exit", () => children.forEach((child) => child.kill()));

  /** Answers with the address that the program announces. */
  function start(args, env, announcement) {
    const child = spawn(binary, args, { cwd: folder, env: { PATH: process.env.PATH, ...env } });
    children.push(child);
    return new Promise((resolve, reject) => {
      let lastLine;
      for (const input of [child.stdout, child.stderr]) {
        createInterface({ input }).on("line", (line) => {
          lastLine = line;
          if (announcement.test(line)) resolve(`http://${line.match(/127\.0\.0\.1:\d+/)[0]}`);
        });
      }
      child.on("error", reject).on("close", () => reject(new Error(`simpoll ${args[0]} ended: ${lastLine}`)));
    });
  }

  const carrierUrl = await start(["sim", "--listen", "127.0.0.1:0", "--dated-usage"], {}, /Simulating/);
  const settings = {
    SIMPOLL_LISTEN: "127.0.0.1:0",
    SIMPOLL_ADMIN_TOKEN: ADMIN_TOKEN,
    SIMPOLL_ACCOUNTS__DEFAULT__CONNECTOR: "gateway",
    SIMPOLL_ACCOUNTS__DEFAULT__BASE_URL: carrierUrl,
    SIMPOLL_ACCOUNTS__DEFAULT__CONFIRM_EVERY: "1s",
  };
  const url = await start(["serve"], settings, /"started"/);

  return {
    url,
    api: client(`${url}/api/v1`, { Authorization: `Bearer ${ADMIN_TOKEN}` }),
    carrier: client(`${carrierUrl}/sim`),
    async remove() {
      for (const child of children.reverse()) if (child.kill()) await once(child, "close");
      await rm(folder, { recursive: true });
    },
  };
}

/** For what only the API or the simulator can tell. On a page, wait for a locator instead. */
export async function until(condition) {
  const deadline = Date.now() + PATIENCE;
  while (!(await condition())) {
    assert(Date.now() < deadline, `this never held: ${condition}`);
    await pause(200);
  }
}

function client(base, headers) {
  return async (method, path, body) => {
    const response = await fetch(base + path, {
      method,
      headers: { "Content-Type": "application/json", ...headers },
      body: typeof body === "string" ? body : JSON.stringify(body),
    });
    const text = await response.text();
    assert(response.ok, `${method} ${path}: ${text}`);
    return text && JSON.parse(text);
  };
}
