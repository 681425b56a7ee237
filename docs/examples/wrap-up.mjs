// Usage: node wrap-up.mjs HOST
// Has the host's newest thread summarise itself, then deletes it, and shows that this can be undone.
import { createMooring, MooringError } from "mooring";

const mooring = createMooring();
try {
  const { threads } = await mooring.list({ hosts: [process.argv[2]], limit: 1 });
  for (const { ref, title } of threads) {
    const { reply } = await mooring.send(ref, "Summarise this conversation.", { wait: true });
    console.log(`${title}: ${reply}`);
    await mooring.remove(ref, { stop: true });
    await mooring.restore(ref);
    console.log((await mooring.resume(ref, { idleMs: 30 * 60_000 })).status);
  }
} catch (error) {
  if (!(error instanceof MooringError)) throw error;
  console.error(`${error.code}: ${error.message}`);
  process.exitCode = 1;
} finally {
  mooring.close();
}
