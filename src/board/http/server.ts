import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { MooringError, toMooringError } from "../../core/errors.js";
import type { BoardService } from "../service.js";
import { type AppOptions, createApp } from "./app.js";

const DRAIN_MS = 5000;

export interface BoardServer {
  url: string;
  /** Lets the requests in progress finish. */
  close(): Promise<void>;
}

export async function listen(
  service: BoardService,
  options: AppOptions & { address: string; port: number },
): Promise<BoardServer> {
  const { address, port } = options;
  const app = createApp(service, options);
  const server = createServer(getRequestListener(app.fetch as () => Response));
  // Longer than a client or a proxy keeps an idle connection, so that none is closed under a request.
  server.keepAliveTimeout = 75_000;
  try {
    await once(server.listen({ host: address, port, backlog: 1024 }), "listening");
  } catch (error) {
    const message = `The board cannot listen on ${address} port ${port}: ${toMooringError(error).message}.`;
    throw new MooringError("failed", message, "Choose another with --bind or --port.", { cause: error });
  }
  const bound = server.address() as AddressInfo;
  return {
    url: `http://${bound.family === "IPv6" ? `[${bound.address}]` : bound.address}:${bound.port}`,
    async close() {
      const cutOff = setTimeout(() => server.closeAllConnections(), DRAIN_MS);
      await once(server.close(), "close");
      clearTimeout(cutOff);
    },
  };
}
