export { readShipped } from "../workspaces/shipped.js";
