// 200 sessions of one repository report to `mooring serve` at once. Run: node build.mjs && npx tsx test/bench/board.ts
import { cpus, loadavg } from "node:os";
import { makeToken, report, serve } from "../support/board/served.js";
import { startLab } from "../support/lab/lab.js";
import { startPostgres } from "../support/lab/postgres.js";

const LOADS = [
  { name: "every 5 s", calls: 4, everyMs: 5000 },
  { name: "no pause", calls: 5 },
];

const lab = await startLab();
try {
  const machine = await lab.client("server");
  const postgres = await startPostgres(lab, { fsync: true });
  console.log(`${cpus().length} x ${cpus()[0]?.model}, Node ${process.version}, load ${loadavg()[0]?.toFixed(1)}`);
  const rows = [];
  for (const [storage, database] of Object.entries({ SQLite: "bench.db", PostgreSQL: postgres.url })) {
    const token = await makeToken(machine, ["--database", database]);
    const server = await serve(machine, ["--database", database, "--no-sync", "--rate-limit", "1000000"]);
    for (const load of LOADS) {
      console.log(`${storage}, ${load.name}…`);
      const plan = { urls: [server.url], token, sessions: 200, entriesPerCall: 5, verify: true, ...load };
      const { keys, stored, failures, latenciesMs, elapsedMs } = await report(machine, plan).result;
      const found = new Set(stored);
      const lost = keys.filter((key) => !found.has(key)).length;
      const sorted = latenciesMs.toSorted((a, b) => a - b);
      const at = (share: number) => Math.round(sorted[Math.ceil(share * sorted.length) - 1] ?? 0);
      rows.push({
        storage,
        load: load.name,
        "calls/s": Math.round((sorted.length / elapsedMs) * 1000),
        "median ms": at(0.5),
        "p95 ms": at(0.95),
        "p99 ms": at(0.99),
        entries: stored.length,
        lost,
        failed: failures.length,
        "load average": loadavg()[0]?.toFixed(1),
      });
      if (lost || failures.length || stored.length !== keys.length) process.exitCode = 1;
    }
    server.process.signal("SIGTERM");
    await server.process.exited;
  }
  console.table(rows);
} finally {
  await lab.stop();
}
