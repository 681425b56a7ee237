import { basename } from "node:path";
import { Refusal } from "./remedies.js";

/** The programs of the editors that can open a remote directory, in the order in which one is looked for. */
export const EDITORS = ["code", "cursor", "zed", "zeditor", "code-insiders"];

export interface EditorPlace {
  host: string;
  /** Absolute. It is the container's, if there is one. */
  directory: string;
  container?: string;
}

export function isEditor(program: string): boolean {
  return EDITORS.includes(basename(program));
}

export function editorCommand(editor: string, { host, directory, container }: EditorPlace): string[] {
  if (host === "local" && !container) return [editor, directory];
  const path = directory.split("/").map(encodeURIComponent).join("/");
  const login = host.replace(/^ssh:\/\//, "");
  if (basename(editor).startsWith("zed")) {
    if (!container) return [editor, `ssh://${login}${path}`];
    throw new Refusal("unsupported", "Zed cannot open a directory in a running container.", { kind: "other_editor" });
  }
  const remotes = [
    ...(container ? [`attached-container+${hexJson({ containerName: `/${container}` })}`] : []),
    ...(host === "local" ? [] : [`ssh-remote+${nameSshRemote(login)}`]),
  ];
  return [editor, "--folder-uri", `vscode-remote://${remotes.join("@")}${path}`];
}

/** An address loses its capitals, and has another use for `@` and `:`, so any but a plain name is encoded. */
function nameSshRemote(login: string): string {
  if (/^[a-z0-9._-]+$/.test(login)) return login;
  const [, user, hostName, port] = /^(?:(.*)@)?(?:([^:]*):(\d+)|.*)$/.exec(login) ?? [];
  return hexJson({ hostName: hostName ?? login.replace(/.*@/, ""), user, port: port && Number(port) });
}

function hexJson(value: object): string {
  return Buffer.from(JSON.stringify(value)).toString("hex");
}
