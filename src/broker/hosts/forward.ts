import { once } from "node:events";
import { type AddressInfo, createServer, type Server, type Socket } from "node:net";
import type { Duplex } from "node:stream";
import { hasCode, toMooringError } from "../../core/errors.js";
import { Refusal } from "../../core/remedies.js";
import type { Broker } from "../broker.js";

const LOOPBACK = "127.0.0.1";
/** Far above what browsers open. It also ends the loop when a host turns out to be this machine. */
const MAX_CONNECTIONS = 256;

export interface RemotePort {
  host: string;
  sandbox: string | null;
  port: number;
}

export interface Forwarding {
  localPort: number;
  close(): void;
}

/**
 * Serves `remote` on the client's loopback, at `localPort`, or else at the same number or any free one. A connection
 * that cannot be carried goes to `warn`. After a lost link, the next connection logs in again.
 */
export async function forwardPort(
  broker: Broker,
  remote: RemotePort,
  localPort: number | undefined,
  warn: (message: string) => void,
): Promise<Forwarding> {
  if (remote.host === "local" && !remote.sandbox) {
    throw new Refusal("bad_usage", `Port ${remote.port} of local is on this machine already.`);
  }
  let lastWarning = "";
  const complain = (error: unknown): void => {
    const { message } = toMooringError(error);
    if (message !== lastWarning) warn(message);
    lastWarning = message;
  };
  // A wrong host or sandbox fails now. A server that has yet to start does not.
  try {
    (await dial(broker, remote)).destroy();
  } catch (error) {
    if (!hasCode(error, "refused")) throw error;
    complain(error);
  }
  const sockets = new Set<Socket>();
  const server = createServer({ allowHalfOpen: true, noDelay: true }, async (socket) => {
    sockets.add(socket);
    socket.on("error", () => {}).on("close", () => sockets.delete(socket));
    try {
      join(socket, await dial(broker, remote));
      lastWarning = "";
    } catch (error) {
      complain(error);
      reset(socket);
    }
  });
  server.maxConnections = MAX_CONNECTIONS;
  await listen(server, localPort ?? remote.port).catch((error: Error) => {
    if (localPort === undefined) return listen(server, 0);

    throw new Refusal("occupied", `Port ${localPort} of this machine cannot be used: ${error.message}`, {
      kind: "other_port",
    });
  });
  server.on("error", complain);
  return {
    localPort: (server.address() as AddressInfo).port,
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

async function dial(broker: Broker, { host, sandbox, port }: RemotePort): Promise<Duplex> {
  const opening = sandbox
    ? broker.open(host, "sandbox.connect", { name: sandbox, port })
    : broker.open(host, "link.connect", { port });
  return (await opening).stream;
}

async function listen(server: Server, port: number): Promise<void> {
  await once(server.listen(port, LOOPBACK), "listening");
}

function join(socket: Socket, stream: Duplex): void {
  if (socket.destroyed) {
    stream.destroy();
    return;
  }
  socket.on("close", (hadError) => {
    // After a clean close the stream may still hold the socket's last bytes, and ends once they are sent.
    if (hadError || !stream.writableEnded) stream.destroy();
  });
  stream.on("error", () => reset(socket));
  // Whatever the peer sends once the stream is gone is dropped, so that the socket can reach its end.
  stream.on("close", () => socket.resume());
  socket.pipe(stream).pipe(socket);
}

/** A reset, so that a download that was cut off does not look whole. */
function reset(socket: Socket): void {
  if (!socket.destroyed) socket.resetAndDestroy();
}
