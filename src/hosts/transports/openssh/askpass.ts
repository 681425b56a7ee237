import { createServer, type Socket } from "node:net";
import { delimiter, dirname, join } from "node:path";
import { askInTurn } from "../../../core/login-questions.js";
import { packageRoot } from "../../../core/package-root.js";
import { plainText } from "../../../core/text.js";
import type { Login } from "../../login.js";
import { makeSocketFolder, removeSocketFolder } from "./socket-folder.js";

/**
 * Has ssh, and the ssh of any jump host, send its prompts here through `helpers/askpass.mjs`. So prompts come one at a
 * time and name their host, the clock stops for them, and with no terminal ssh is ended before it tries an empty
 * password. Returns the variables for ssh. The socket lasts as long as the login.
 */
export function serveAskpass(login: Login): NodeJS.ProcessEnv {
  const folder = makeSocketFolder();
  // A login that needs no prompt works without it.
  if (!folder) return {};
  const path = join(folder, "s");
  const sockets = new Set<Socket>();
  const server = createServer((socket) => {
    sockets.add(socket.on("error", () => {}));
    let request = "";
    socket.setEncoding("utf8").on("data", (text: string) => {
      request += text;
      if (!request.endsWith("\0")) return;
      const [kind = "", prompt = ""] = request.split("\0");
      answer(login, socket, kind, plainText(prompt.slice(0, 4000)).trim()).catch((error) => login.fail(error));
    });
  });
  server.on("error", (error) => login.trace(`prompts cannot be shown: ${error.message}`)).listen(path);
  login.onFinish(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
    removeSocketFolder(folder);
  });
  return {
    SSH_ASKPASS: join(packageRoot(), "helpers", "askpass.mjs"),
    SSH_ASKPASS_REQUIRE: "force",
    MOORING_ASKPASS: path,
    PATH: [process.env.PATH, dirname(process.execPath)].filter(Boolean).join(delimiter),
  };
}

async function answer(login: Login, socket: Socket, kind: string, prompt: string): Promise<void> {
  if (kind === "none") {
    // A notice, such as "touch your key". ssh ends the program that shows it.
    login.options.notify(`${login.host}: ${prompt}`);
    login.awaitPerson("its key was not touched in time.");
    return;
  }
  const isQuestion = kind === "confirm" || /\(yes\/no|'yes'/.test(prompt);
  if (!login.options.mayPrompt) {
    const asked = /authenticity of host/.test(prompt)
      ? "its host key is not known yet"
      : `it asks "${prompt.split("\n").at(-1)}"`;
    throw login.needsLogin(`${asked}, and there is no terminal to answer on.`);
  }
  login.pause();
  const withdrawn = new AbortController();
  socket.on("close", () => withdrawn.abort());
  const typed = await askInTurn(`${login.host}: ${prompt} `, {
    echo: isQuestion,
    signal: withdrawn.signal,
    before: () => login.showBanner(),
  });
  if (typed === undefined) throw login.needsLogin("its prompt was not answered.");
  socket.end(`${typed}\n`);
  // The next step may be a push to a phone.
  login.awaitPerson("the login was not confirmed in time.");
}
