import { DEFAULT_BASE, imageBuild } from "../../../src/sandboxes/images.js";
import { chooseImage } from "../../../src/sandboxes/spec.js";
import { eventually } from "./eventually.js";
import type { LabHarness } from "./harnesses/harness.js";
import type { Machine } from "./machine.js";
import { MOCK_PORT, MOCK_URL } from "./mock/server.js";
import { installed } from "./packages.js";
import { GUEST_CHECKOUT } from "./paths.js";

/** The shipped Dockerfile, built with real Claude Code and Codex. It is also there under Mooring's own tag. */
export const LAB_IMAGE = "lab-sandbox";

const SOCKETS = { docker: "/run/docker.sock", podman: "/run/podman/podman.sock" };

/** Docker or Podman inside a lab host, with a store of its own. It reaches nothing outside the lab. */
export class LabEngine {
  private constructor(
    readonly host: Machine,
    readonly kind: keyof typeof SOCKETS,
  ) {}

  /** Starts an engine that the host's user may use. It comes back at each boot. */
  static async start(host: Machine, kind: keyof typeof SOCKETS = "docker"): Promise<LabEngine> {
    const engine = new LabEngine(host, kind);
    const script = `USER_GROUP=${host.uid} ${GUEST_CHECKOUT}/test/support/lab/guest/engine.sh ${kind} ${await installed("engines")}`;
    await host.write("/etc/lab/boot.d/30-engine", `${script}\n`, { asRoot: true });
    await engine.restart();
    const { packages } = chooseImage({}) as { packages: string[] };
    await engine.docker("tag", LAB_IMAGE, imageBuild(DEFAULT_BASE, packages).tag);
    return engine;
  }

  /** Runs the `docker` command against this engine, as the host's user. It has to succeed. */
  docker(...args: string[]): Promise<string> {
    return this.host.must(["docker", ...args], { env: this.#env });
  }

  /** Builds an image from Dockerfile lines, with a folder of the host as its context. */
  async build(tag: string, lines: string[], context = "/var/empty"): Promise<string> {
    const script = `mkdir -p ${context}; ${this.kind} build -q -t ${tag} -f - ${context}`;
    await this.host.must(script, { asRoot: true, input: lines.join("\n"), env: this.#env });
    return tag;
  }

  /** An image in which `claude` is the stand-in. Its journal is `engine.folder(NAME, "home/stand-in.journal")`. */
  standInImage(): Promise<string> {
    const lines = [`FROM ${LAB_IMAGE}`, "COPY stand_in.py /usr/local/sbin/claude"];
    return this.build("lab-stand-in", lines, `${GUEST_CHECKOUT}/test/support/lab/guest`);
  }

  /** A path on the host in a sandbox's folder. */
  folder(sandbox: string, ...parts: string[]): string {
    return this.host.path(".local/state/mooring/sandboxes", sandbox, ...parts);
  }

  /** The name of a sandbox's container. */
  async container(sandbox: string): Promise<string> {
    return `mooring-${sandbox}-${JSON.parse(await this.host.read(this.folder(sandbox, "sandbox.json"))).id}`;
  }

  /** Points a real harness in an existing sandbox at the mock model. Gives the variables to pass in with `--env`. */
  async configure(sandbox: string, harness: LabHarness): Promise<Record<string, string>> {
    for (const [path, content] of Object.entries(harness.files ?? {})) {
      await this.host.write(this.folder(sandbox, "home", path), this.#fromInside(content));
    }
    return this.variablesOf(harness);
  }

  variablesOf(harness: LabHarness): Record<string, string> {
    return Object.fromEntries(Object.entries(harness.env).map(([name, value]) => [name, this.#fromInside(value)]));
  }

  /** Starts a rootless Podman, which Mooring then prefers, and gives the one image that it has: the stand-in's. */
  async addRootless(): Promise<string> {
    const { host } = this;
    const env = { XDG_RUNTIME_DIR: `/run/user/${host.uid}`, STORAGE_DRIVER: "overlay" };
    const leftOut = ["usr/local/bin", "usr/local/lib", "usr/share", "var", "usr/lib/*/perl*", "usr/lib/*/libicu*"];
    await host.must(
      `echo ${host.user}:100000:65536 | tee /etc/subuid >/etc/subgid
      install -d -m 700 -o ${host.uid} ${env.XDG_RUNTIME_DIR} ${env.XDG_RUNTIME_DIR}/podman
      # The kernel lets a user mount /proc only where one is in full view, and the machine's has a file covered.
      mkdir /run/whole-proc; mount -t proc proc /run/whole-proc
      podman run --rm --network none ${await this.standInImage()} tar -C / -c --one-file-system \\
        ${leftOut.map((path) => `--exclude='./${path}'`).join(" ")} . >/var/tmp/image.tar`,
      { asRoot: true },
    );
    await host.must("podman import -q /var/tmp/image.tar small; setsid podman system service --time 0 &>/dev/null &", {
      env,
    });
    await eventually(() => host.exists(`${env.XDG_RUNTIME_DIR}/podman/podman.sock`));
    return "small";
  }

  /** Kills the engine alone. Its containers run on. */
  async kill(): Promise<void> {
    const pid = Number(await this.host.read("/run/engine.pid", { asRoot: true }));
    await this.host.kill(pid);
    await eventually(async () => !(await this.host.exists(`/proc/${pid}`)));
  }

  /** Starts it again after `kill`. Docker then ends the containers that it finds running. */
  async restart(): Promise<void> {
    await this.host.must("bash -e /etc/lab/boot.d/30-engine </dev/null", { asRoot: true });
  }

  #fromInside(text: string): string {
    return text.replaceAll(MOCK_URL, `http://${this.host.address}:${MOCK_PORT}`);
  }

  get #env(): Record<string, string> {
    return { DOCKER_HOST: `unix://${SOCKETS[this.kind]}`, DOCKER_BUILDKIT: "0" };
  }
}
