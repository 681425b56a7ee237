/** What the incoming side needs to know. */
export interface Manifest {
  goal: string;
  notes: string | null;
  directory: string | null;
  branch: string | null;
  files: string[];
  messages: { kind: "prompt" | "message"; text: string }[];
  parkedPrompts: string[];
}

export interface Handoff {
  id: string;
  /** requested, prepared, committed, resumed, retired, aborted or retire_failed */
  state: string;
  host: string;
  /** The ref of the thread that is handed over. */
  thread: string;
  /** False for a plain takeover. */
  offered: boolean;
  from: string | null;
  /** The only client that may take it. */
  to: string | null;
  takenBy: string | null;
  manifest: Manifest | null;
  digest: string | null;
  /** The ref of the new thread, where the work went on in another harness. */
  successor: string | null;
  /** Why it was aborted, or could not be retired. */
  reason: string | null;
  steps: { state: string; at: string; client: string }[];
}

export interface Offer {
  goal: string;
  notes?: string;
  to?: string;
  key?: string;
}

/** The manifest for a person to read, and as the first prompt of another harness. */
export function renderManifest({ goal, notes, directory, branch, files, messages, parkedPrompts }: Manifest): string {
  const list = (heading: string, items: string[]): string[] =>
    items.length ? [`${heading}:`, ...items.map((item) => `- ${item.replaceAll("\n", "\n  ")}`)] : [];
  const said = messages.map(({ kind, text }) => `${kind === "prompt" ? "User" : "Agent"}: ${text}`);
  return [
    `Goal: ${goal}`,
    ...(notes ? [`Notes: ${notes}`] : []),
    ...(directory ? [`Directory: ${directory}`] : []),
    ...(branch ? [`Branch: ${branch}`] : []),
    ...list("Files touched", files),
    ...list("Last messages", said),
    ...list("Parked prompts", parkedPrompts),
  ].join("\n");
}
