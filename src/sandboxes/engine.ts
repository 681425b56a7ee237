import type { Duplex } from "node:stream";
import type { WindowSize } from "../core/attachment.js";
import type { Plan } from "./plan.js";

export interface Image {
  id: string;
  env: string[];
}

export interface Container {
  /** In the engine's words: `created`, `running`, `paused`, `exited`… */
  status: string;
  labels: Record<string, string>;
}

export type Limit = "cpus" | "memoryBytes";

export interface Build {
  tag: string;
  /** The build context, by file name. */
  files: Record<string, string>;
  args: Record<string, string>;
}

export interface Command {
  argv: string[];
  directory: string;
  /** The engine keeps these, so none may be secret. */
  env?: Record<string, string>;
  stdin?: boolean;
  tty?: boolean;
}

export interface Execution {
  /** Input and output. Without a terminal, the output is framed: see `readFrames`. */
  stream: Duplex;
  resize(size: WindowSize): Promise<void>;
  /** Waits for the command to end. */
  status(): Promise<number>;
}

/** Docker or Podman on one host. Failures are `MooringError`s; an engine that does not answer is `unknown_state`. */
export interface Engine {
  findImage(name: string): Promise<Image | null>;
  /** The tags of the images that no container has, not even a stopped one. The newest come first. */
  unusedTags(): Promise<string[]>;
  /** The image goes with its last tag, unless a container has it by now. */
  removeTag(tag: string): Promise<void>;
  pull(name: string, progress: (line: string) => void): Promise<void>;
  build(build: Build, progress: (line: string) => void): Promise<void>;
  /** Whether a command succeeds in a throwaway container of the image. */
  succeedsIn(image: string, argv: string[]): Promise<boolean>;
  find(name: string): Promise<Container | null>;
  /** Gives the limits of the plan that the engine has left out, as it does where the kernel cannot keep them. */
  create(name: string, plan: Plan): Promise<Limit[]>;
  start(name: string): Promise<void>;
  unpause(name: string): Promise<void>;
  stop(name: string): Promise<void>;
  remove(name: string): Promise<void>;
  execute(name: string, command: Command): Promise<Execution>;
}
