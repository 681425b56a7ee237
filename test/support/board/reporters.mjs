// Runs in a lab machine: many sessions report to a board at once. The plan and the report are described in served.ts.
import { Agent, request } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as delay } from "node:timers/promises";

const plan = JSON.parse(process.argv[2]);
const agent = new Agent({ keepAlive: true });
const report = { keys: [], recorded: 0, stored: [], failures: [], latenciesMs: [] };

async function call(url, path, body) {
  const options = { agent, method: body ? "POST" : "GET", headers: { authorization: `Bearer ${plan.token}` } };
  const response = await new Promise((resolve, reject) => {
    request(`${url}/v1${path}`, options, resolve).on("error", reject).end(JSON.stringify(body));
  });
  const answer = await json(response);
  if (response.statusCode !== 200) throw new Error(JSON.stringify(answer));
  return answer;
}

async function startSession(index) {
  const thread = { repository: "github.com/acme/web", harness: "claude", harnessId: `${plan.name}-${index}` };
  const ids = await Promise.all(plan.urls.map(async (url) => (await call(url, "/sessions", thread)).session.id));
  if (new Set(ids).size > 1) throw new Error(`One thread became the sessions ${ids}`);
  return ids[0];
}

async function keepReporting(session, index, begun) {
  for (let round = 0; round < plan.calls; round++) {
    // Timed from when the call was due, so that a slow answer cannot hide the wait of the next.
    const due = plan.everyMs ? begun + plan.everyMs * (round + index / plan.sessions) : performance.now();
    if (due > performance.now()) await delay(due - performance.now());
    const keys = Array.from({ length: plan.entriesPerCall }, (_, entry) => `${session}-${round}-${entry}`);
    const entries = keys.map((key) => ({ key, kind: "message", text: "x".repeat(1000) }));
    // Sessions share their files in pairs, so that overlaps are found all along.
    const body = { entries, files: [`src/${index >> 1}/${round}.ts`] };
    const answers = await Promise.allSettled(plan.urls.map((url) => call(url, `/sessions/${session}/entries`, body)));
    report.latenciesMs.push(performance.now() - due);
    for (const { value } of answers) report.recorded += value?.recorded ?? 0;
    if (answers.some(({ value }) => value)) report.keys.push(...keys);
    const failure = answers.find(({ reason }) => reason);
    if (failure) return void report.failures.push(String(failure.reason));
    if (index === 0 && round === 2) console.error("under way");
  }
}

async function readBack(session) {
  for (let after = 0; after !== null; ) {
    const page = await call(plan.urls[0], `/sessions/${session}/entries?limit=200&after=${after}`);
    report.stored.push(...page.entries.map(({ key }) => key));
    after = page.next;
  }
}

const sessions = await Promise.all(Array.from({ length: plan.sessions }, (_, index) => startSession(index)));
const begun = performance.now();
await Promise.all(sessions.map((session, index) => keepReporting(session, index, begun)));
const elapsedMs = performance.now() - begun;
if (plan.verify) for (const session of sessions) await readBack(session);
console.log(JSON.stringify({ ...report, acknowledged: report.keys.length, elapsedMs }));
agent.destroy();
