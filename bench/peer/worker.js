// The real-name check on graphile-worker, with every kind of batching that it offers.
// Usage: node worker.js fill|work DATABASE_URL GATEWAY_URL LIMIT
import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";
import { run, runMigrations } from "graphile-worker";
import pg from "pg";
import { Pool } from "undici";

const [mode, connectionString, gatewayUrl, limit] = process.argv.slice(2);
const database = new pg.Pool({ connectionString, max: 2 });
// A connection carries one call at a time, so the pool's size is the concurrency limit.
const gateway = new Pool(gatewayUrl, { connections: Number(limit) });

function queueChecks(cards, due) {
  const job = `('check', json_build_object('id', id, 'iccid', iccid), NULL, ${due}, 1, NULL, NULL, NULL)`;
  const jobs = `ARRAY(SELECT ${job}::graphile_worker.job_spec FROM ${cards})`;
  return `SELECT count(*) FROM graphile_worker.add_jobs(${jobs})`;
}

/** Uses undici's lowest and fastest interface. */
function askStatus(iccid) {
  return new Promise((resolve, reject) => {
    const answer = { code: 0, text: "" };
    gateway.dispatch(
      { method: "GET", path: `/v1/cards/${iccid}/realname` },
      {
        onRequestStart: () => {},
        onResponseStart: (_, code) => void (answer.code = code),
        onResponseData: (_, bytes) => void (answer.text += bytes),
        onResponseError: (_, error) => reject(error),
        onResponseEnd: () =>
          answer.code === 200
            ? resolve(JSON.parse(answer.text).status)
            : reject(new Error(answer.text)),
      },
    );
  });
}

const SAVE = `WITH checked AS (
  UPDATE iot_cards SET real_name_status = answer.status, last_realname_check_at = now()
  FROM unnest($1::bigint[], $2::smallint[]) AS answer (card, status)
  WHERE id = answer.card RETURNING id, iccid
) ${queueChecks("checked", "now() + interval '1 hour'")}`;

let openBatch = null;
let lastWrite = Promise.resolve();

/** Answers share one statement, which starts when the one before it has ended. */
function save(id, status) {
  if (!openBatch) {
    const batch = (openBatch = { ids: [], statuses: [] });
    lastWrite = Promise.all([lastWrite, sleep(2)]).then(() => {
      openBatch = null;
      return database.query({ name: "save", text: SAVE, values: [batch.ids, batch.statuses] });
    });
  }
  openBatch.ids.push(id);
  openBatch.statuses.push(status);
  return lastWrite;
}

if (mode === "fill") {
  await runMigrations({ connectionString });
  await database.query(
    queueChecks("iot_cards ORDER BY id", "now() - interval '1 day' + id * interval '1 ms'"),
  );
  await database.end();
} else {
  const worker = {
    connectionString,
    // More jobs than calls, so that a job that waits for its commit holds no connection.
    concurrentJobs: 5 * Number(limit),
    maxPoolSize: 25,
    localQueue: { size: 2000 },
    completeJobBatchDelay: 50,
    failJobBatchDelay: 50,
  };
  const check = async (card) => save(card.id, await askStatus(card.iccid));
  await run({ preset: { worker }, taskList: { check }, noHandleSignals: true });
}
