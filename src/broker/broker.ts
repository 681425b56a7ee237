import { findFolders } from "../core/folders.js";
import type { LinkOptions } from "../hosts/link.js";

export class Broker {
  readonly folders = findFolders();

  constructor(readonly options: Partial<LinkOptions>) {}

  close(): void {}
}
