import { readClient, readSettings } from "../core/client-files.js";
import { findFolders } from "../core/folders.js";
import type { Settings } from "../core/settings.js";
import type { Client } from "../core/thread.js";
import type { LinkOptions } from "../hosts/link.js";

export class Broker {
  readonly folders = findFolders();

  constructor(readonly options: Partial<LinkOptions>) {}

  get client(): Client {
    return readClient(this.folders);
  }

  settings(): Promise<Settings> {
    return readSettings(this.folders);
  }

  close(): void {}
}
