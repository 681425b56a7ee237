import { connect, type Socket } from "node:net";
import type { Client, ClientChannel } from "ssh2";
import { oneLine } from "../../../core/text.js";
import type { Login } from "../../login.js";
import { START_COMMAND } from "../../wire/greeting.js";
import { type Channel, type Ending, Tail } from "../channel.js";
import { KeyOffers } from "./key-offers.js";
import * as ssh2 from "./library.js";
import { NotPlain } from "./not-plain.js";
import type { PlainLogin } from "./plain-case.js";

const NETWORK_ERRORS: Record<string, string> = {
  ECONNREFUSED: "connection refused",
  ECONNRESET: "connection reset",
  EHOSTUNREACH: "no route to host",
  ENETUNREACH: "network is unreachable",
  ETIMEDOUT: "connection timed out",
  ENOTFOUND: "no such name",
  EAI_AGAIN: "its name could not be looked up",
};

/** Logs in without a prompt. Throws `NotPlain` where OpenSSH could get further. */
export function startSsh2(login: Login, plan: PlainLogin): Promise<Channel> {
  login.signal.throwIfAborted();
  const socket = connect({ host: plan.hostname, port: plan.port, family: plan.family, noDelay: true });
  const client = new ssh2.Client();
  const offers = new KeyOffers(login, plan);
  login.onFailure(() => socket.destroy());
  return new Promise((resolve, reject) => {
    const fail = (error: Error): void => {
      reject(error);
      socket.destroy();
    };
    client.on("error", (error) => fail(explain(login, error, offers)));
    client.on("close", () => fail(login.unreachable("it closed the connection.")));
    client.on("banner", (text) => login.hear(text));
    client.on("ready", () => {
      login.awaitShell();
      client.exec(START_COMMAND, { env: plan.env }, (error, stream) => {
        if (error) fail(login.unreachable(`it refused to run a command (${oneLine(error.message)}).`));
        else resolve(toChannel(login, client, socket, stream));
      });
    });
    client.connect({
      sock: socket,
      username: plan.user,
      algorithms: plan.algorithms,
      readyTimeout: 0,
      hostVerifier: (key: Buffer) => {
        const isKnown = plan.hostKeys.some((known) => known.equals(key));
        if (!isKnown) reject(login.keyChanged());
        return isKnown;
      },
      authHandler: (methods, _partial, proceed) => {
        const next = offers.next(methods);
        if (next instanceof Error) fail(next);
        else proceed(next);
      },
    });
  });
}

function explain(login: Login, error: Error & { level?: string; code?: unknown }, offers: KeyOffers): Error {
  const why = oneLine(error.message).slice(0, 300);
  if (error.level === "client-socket") return login.unreachable(`${NETWORK_ERRORS[String(error.code)] ?? why}.`);
  if (error.level === "agent") return new NotPlain("the key did not sign");
  if (/too many authentication failures/i.test(why)) return login.needsLogin("it refused every key that it allows.");
  if (offers.begun || /before handshake/.test(why)) return login.unreachable(`${why}.`);
  return new NotPlain(`ssh2 could not agree with it (${why})`);
}

function toChannel(login: Login, client: Client, socket: Socket, stream: ClientChannel): Channel {
  const errors = new Tail();
  stream.on("error", () => {}).stderr.on("data", (chunk: Buffer) => errors.add(chunk));
  let exited = false;
  stream.on("exit", () => {
    exited = true;
  });
  const ended = new Promise<Ending>((resolve) => {
    const end = (): void => {
      const failure = exited ? undefined : login.unreachable("the connection was lost.");
      resolve({ errors: errors.lastLines(), failure });
    };
    stream.on("close", end);
    socket.on("close", () => setImmediate(end));
  });
  const abort = (): void => void socket.destroy();
  const close = (): void => {
    client.end();
    setImmediate(abort);
  };
  return { input: stream, output: stream, ended, close, abort };
}
