import { randomBytes } from "node:crypto";
import { crc32, deflateSync } from "node:zlib";
import { eventually, installed, type Machine } from "../../support/lab/index.js";

/** A square PNG of noise, so that no two are alike. It has three bytes for each pixel. */
export function makePng(side = 8): Buffer {
  const number = (value: number): Buffer => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
  const chunk = (type: string, data: Buffer): Buffer => {
    const body = Buffer.concat([Buffer.from(type), data]);
    return Buffer.concat([number(data.length), body, number(crc32(body))]);
  };
  const rows = Array.from({ length: side }, () => Buffer.concat([Buffer.of(0), randomBytes(3 * side)]));
  return Buffer.concat([
    Buffer.from("\x89PNG\r\n\x1a\n", "latin1"),
    chunk("IHDR", Buffer.concat([number(side), number(side), Buffer.of(8, 2, 0, 0, 0)])),
    chunk("IDAT", deflateSync(Buffer.concat(rows))),
    chunk("IEND", Buffer.alloc(0)),
  ]);
}

export interface Desktop {
  /** What a terminal on that desktop has in its environment. */
  env: Record<string, string>;
  copy(type: string, content: string | Buffer): Promise<void>;
}

export async function startX11(machine: Machine): Promise<Desktop> {
  await installed("clipboards");
  const env = { DISPLAY: ":7" };
  await machine.spawn(["Xvfb", ":7", "-displayfd", "1", "-noreset", "-extension", "GLX"]).waitFor("7");
  return { env, copy: copier(machine, env, "xclip -selection clipboard -t", "xclip -selection clipboard -o -t") };
}

export async function startWayland(machine: Machine): Promise<Desktop> {
  await installed("clipboards");
  const env = { XDG_RUNTIME_DIR: await machine.must("mktemp -d"), WAYLAND_DISPLAY: "wayland-1" };
  await machine.write("sway.conf", "xwayland disable\nswaybg_command -\n");
  const headless = { WLR_BACKENDS: "headless", WLR_RENDERER: "pixman", WAYLAND_DISPLAY: undefined };
  machine.spawn(["sway", "-c", "sway.conf"], { env: { ...env, ...headless } });
  await eventually(() => machine.exists(`${env.XDG_RUNTIME_DIR}/wayland-1`));
  return { env, copy: copier(machine, env, "wl-copy --type", "wl-paste --no-newline --type") };
}

/** No Mac is at hand: Node is told that it runs on one, and a script gives the answers that `osascript` would. */
export async function imitateMac(machine: Machine): Promise<Desktop> {
  await machine.write("mac/platform.cjs", 'Object.defineProperty(process, "platform", { value: "darwin" });');
  const osascript = `#!/bin/bash
case "$(cat ~/mac/type) $2" in
  "image/png clipboard info") echo "«class PNGf», 270, TIFF picture, 3400" ;;
  "text/uri-list clipboard info") echo "«class furl», 30, «class PNGf», 9000, string, 8" ;;
  *"clipboard info") echo "«class utf8», 5, string, 5" ;;
  "image/png the clipboard as «class PNGf»") echo "«data PNGf$(basenc --base16 -w0 ~/mac/content)»" ;;
  "text/uri-list POSIX path of (the clipboard as «class furl»)") sed 's,^file://,,; s,%20, ,g' ~/mac/content ;;
  *) exit 1 ;;
esac`;
  await machine.write("mac/osascript", osascript, { mode: 0o755 });
  const folder = machine.path("mac");
  return {
    env: { NODE_OPTIONS: `--require ${folder}/platform.cjs`, PATH: `${folder}:${machine.env.PATH}` },
    async copy(type, content) {
      await Promise.all([machine.write("mac/type", type), machine.write("mac/content", content)]);
    },
  };
}

function copier(machine: Machine, env: Desktop["env"], copy: string, paste: string): Desktop["copy"] {
  return async (type, content) => {
    await machine.write("copied", content);
    await machine.must(`setsid ${copy} ${type} <copied &>/dev/null`, { env });
    await eventually(() => machine.must(`${paste} ${type} | cmp - copied`, { env }));
  };
}
