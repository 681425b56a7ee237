// Remedies for reading, pulling and pushing an agent's code.
import type { Wordings } from "./wording.js";

export const HOST = {};

export const CLIENT = {
  look_inside: ({ address }: { address: string }) => `Look at it with: mooring sandbox shell ${address}`,
  add_git_to_image: () => "Give it an image that has git.",
} satisfies Wordings;
