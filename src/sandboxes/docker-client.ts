import { Agent, type ClientRequestArgs } from "node:http";
import type { Duplex } from "node:stream";
import { inspect } from "node:util";
import type Docker from "dockerode";

/** Gives each request a stream of its own through the link, so dockerode never opens a socket. */
class LinkAgent extends Agent {
  constructor(private readonly connect: () => Promise<Duplex>) {
    super();
  }

  override createConnection(_: ClientRequestArgs, done?: (error: Error | null, stream: Duplex) => void): undefined {
    this.connect().then(
      (stream) => done?.(null, stream),
      (error) => done?.(error, undefined as never),
    );
  }

  // docker-modem inspects its options, to any depth, at every request.
  [inspect.custom](): string {
    return "LinkAgent";
  }
}

/** A dockerode client that reaches nothing but what `connect` gives. */
export async function createDockerClient(connect: () => Promise<Duplex>): Promise<Docker> {
  const { default: Dockerode } = await import("dockerode");
  const options = { protocol: "http", host: "engine", port: 80, agent: new LinkAgent(connect) } as const;
  const docker = withoutDockerVariables(() => new Dockerode(options));
  // A redirect would be followed without the agent, from this machine, to wherever the host liked.
  const modem = docker.modem as unknown as { buildRequest(request: object, ...rest: unknown[]): void };
  const send = modem.buildRequest.bind(modem);
  modem.buildRequest = (request, ...rest) => send({ ...request, maxRedirects: 0 }, ...rest);
  return docker;
}

/** They describe this machine's own engine, and dockerode reads them whatever its options say. */
function withoutDockerVariables<T>(make: () => T): T {
  const hidden = Object.entries(process.env).filter(([name]) => name.startsWith("DOCKER_"));
  for (const [name] of hidden) delete process.env[name];
  try {
    return make();
  } finally {
    Object.assign(process.env, Object.fromEntries(hidden));
  }
}
