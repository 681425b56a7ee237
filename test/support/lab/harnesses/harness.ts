import type { Machine } from "../machine.js";

/** How the lab installs and drives one harness. Directories are absolute and exist. */
export interface LabHarness {
  /** Its name in Mooring. */
  name: string;
  /** Installs it if need be, and gives the folders to put on the user's PATH. */
  path(): Promise<string[]>;
  /** Dummy keys and the mock's address, for the user's login profile. */
  env: Record<string, string>;
  /** Its settings, by path under the home. */
  files?: Record<string, string>;
  /** Makes it start in `directory` with no dialog. */
  prepare?(machine: Machine, directory: string): Promise<void>;
  /** Runs one headless turn in a new thread, and gives the thread's id. */
  seed(machine: Machine, directory: string, prompt: string): Promise<string>;
}
