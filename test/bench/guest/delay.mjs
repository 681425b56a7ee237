// delay.mjs PORT HOST MS: relays a loopback port to HOST's sshd, with a round trip of MS.
// For each connection it prints the round trips: the longest chain of messages that each waited for the one before.
import { connect, createServer } from "node:net";

const [port, host, roundTripMs] = process.argv.slice(2);

createServer({ noDelay: true }, (client) => {
  const server = connect({ host, port: 22, noDelay: true });
  const heard = new Map([
    [client, 0],
    [server, 0],
  ]);
  // TCP's own handshake takes a round trip, which loopback has skipped.
  const openAt = performance.now() + Number(roundTripMs);
  const carry = (from, to) => {
    let queue = Promise.resolve();
    const later = (step) => {
      const due = Math.max(performance.now(), openAt) + roundTripMs / 2;
      queue = queue.then(async () => {
        if (due > performance.now()) await new Promise((done) => setTimeout(done, due - performance.now()));
        step();
      });
    };
    from.on("data", (chunk) => {
      const depth = heard.get(from) + 1;
      later(() => {
        heard.set(to, depth);
        to.write(chunk);
      });
    });
    from.on("error", () => {}).on("close", () => later(() => to.end()));
  };
  carry(client, server);
  carry(server, client);
  client.on("close", () => console.log(1 + Math.ceil(heard.get(client) / 2)));
}).listen(Number(port), "127.0.0.1", () => console.error("relaying"));
