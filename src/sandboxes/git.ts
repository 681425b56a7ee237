import { Git as GitIn } from "../workspaces/git.js";
import { onClient } from "../workspaces/on-client.js";

export class Git extends GitIn {
  constructor(readonly directory: string) {
    super(onClient(directory));
  }
}
