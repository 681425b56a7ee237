import { expect, test } from "vitest";
import { editorCommand } from "../../../src/core/editors.js";

const decoded = (words: string[]) =>
  words.join(" ").replace(/(?<=\+)7b[0-9a-f]+/g, (hex) => Buffer.from(hex, "hex").toString());

test.each([
  ["code", "vm1", undefined, "code --folder-uri vscode-remote://ssh-remote+vm1/a%20%23b"],
  [
    "code",
    "Dev@VM1",
    undefined,
    'code --folder-uri vscode-remote://ssh-remote+{"hostName":"VM1","user":"Dev"}/a%20%23b',
  ],
  [
    "code",
    "ssh://vm1:22",
    undefined,
    'code --folder-uri vscode-remote://ssh-remote+{"hostName":"vm1","port":22}/a%20%23b',
  ],
  ["/opt/zed", "dev@vm1", undefined, "/opt/zed ssh://dev@vm1/a%20%23b"],
  ["cursor", "local", undefined, "cursor /a #b"],
  ["code", "local", "c", 'code --folder-uri vscode-remote://attached-container+{"containerName":"/c"}/a%20%23b'],
])("%s on %s, in the container %s", (editor, host, container, command) => {
  expect(decoded(editorCommand(editor, { host, container, directory: "/a #b" }))).toBe(command);
});
