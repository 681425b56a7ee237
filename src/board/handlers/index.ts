import type { OperationName } from "../operations/table.js";
import type { Handlers } from "./call.js";
import { claimHandlers } from "./claims.js";
import { entryHandlers } from "./entries.js";
import { eventHandlers } from "./events.js";
import { itemHandlers } from "./items.js";
import { overlapHandlers } from "./overlaps.js";
import { sessionListHandlers } from "./session-lists.js";
import { sessionHandlers } from "./sessions.js";
import { tokenHandlers } from "./tokens.js";
import { workHandlers } from "./work.js";

/** A handler gets the database and nothing else, so no caller can reach a host through the board. */
export const handlers: Handlers<OperationName> = {
  ...claimHandlers,
  ...entryHandlers,
  ...eventHandlers,
  ...itemHandlers,
  ...overlapHandlers,
  ...sessionHandlers,
  ...sessionListHandlers,
  ...tokenHandlers,
  ...workHandlers,
};
