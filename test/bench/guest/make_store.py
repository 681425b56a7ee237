"""make_store.py THREADS KB: fills ~/.claude with transcripts in the shape of Claude Code's. The text is made up.

As in real ones, a few long lines of context hold most bytes, and the last message can lie far from the end.
One thread in 250 mentions the word RARE.
"""

from __future__ import annotations

import itertools
import json
import os
import random
import sys
import time
import uuid

RARE = "heliotrope"
PROJECTS = 50
TURNS = 3
# The shares of a thread's bulk: what comes before the first reply, and what follows it.
CONTEXT = {"environment": 0.01, "agent_listing_delta": 0.03, "skill_listing": 0.1, "prompt_snapshot": 0.06}
REQUEST_SHARE, SNAPSHOT_SHARE = 0.35, 0.45
FIXED_BYTES = 12_000

chance = random.Random(os.uname().nodename)
WORDS = ["".join(parts) for parts in itertools.product(*[[c + v for c in "bdklmnst" for v in "aio"]] * 3)]
# Word frequencies fall off as they do in prose.
TEXT = " ".join(chance.choices(WORDS, [1 / (rank + 1) for rank in range(len(WORDS))], k=200_000))


def prose(size: float) -> str:
    start = TEXT.index(" ", chance.randrange(len(TEXT) // 2)) + 1
    return TEXT[start : start + int(size)].strip()


def new_id() -> str:
    return str(uuid.UUID(int=chance.getrandbits(128), version=4))


class Thread:
    def __init__(self, directory: str, started: float) -> None:
        self.id = new_id()
        self.directory = directory
        self.now = started
        self.leaf: str | None = None
        self.lines: list[str] = []

    def note(self, kind: str, **fields: object) -> None:
        self._add({"type": kind, **fields, "sessionId": self.id})

    def message(self, **fields: object) -> None:
        parent, self.leaf = self.leaf, new_id()
        self.now += 2
        when = time.strftime("%Y-%m-%dT%H:%M:%S.250Z", time.gmtime(self.now))
        origin = {"userType": "external", "entrypoint": "cli", "cwd": self.directory, "sessionId": self.id}
        envelope = {"uuid": self.leaf, "timestamp": when, **origin, "version": "2.1.358", "gitBranch": "main"}
        self._add({"parentUuid": parent, "isSidechain": False, **fields, **envelope})

    def attach(self, kind: str, size: float) -> None:
        self.message(attachment={"type": kind, "content": prose(size)}, type="attachment")

    def _add(self, record: dict[str, object]) -> None:
        self.lines.append(json.dumps(record, separators=(",", ":")) + "\n")


def converse(thread: Thread, bulk: int, is_rare: bool) -> None:
    thread.note("api-request-route", provider="customEndpoint", credential="key")
    for turn in range(TURNS if bulk else 1):
        has_context = bulk and turn == 0
        prompt = prose(160) + (f" {RARE}" if is_rare else "")
        thread.message(promptId=new_id(), type="user", message={"role": "user", "content": prompt})
        if has_context:
            for kind, share in CONTEXT.items():
                thread.attach(kind, bulk * share)
            thread.note("api-request-shape", shape={"tools": [prose(bulk * REQUEST_SHARE)]})
        usage = {"input_tokens": 100, "cache_read_input_tokens": 20_000, "output_tokens": 200}
        reply = {"id": new_id(), "role": "assistant", "model": "claude-opus-5-6", "usage": usage}
        content = [{"type": "text", "text": prose(800)}]
        thread.message(message={**reply, "content": content, "stop_reason": "end_turn"}, type="assistant")
        if has_context:
            thread.attach("prompt_snapshot", bulk * SNAPSHOT_SHARE)
        thread.message(type="system", subtype="turn_duration", durationMs=4000)
        thread.note("last-prompt", lastPrompt=prompt, leafUuid=thread.leaf)
    thread.note("ai-title", aiTitle=prose(40))
    thread.note("permission-mode", permissionMode="default")
    thread.note("cost-state", totalCostUSD=0.05, totalDuration=30_000, modelUsage={})


def main() -> None:
    count, size = int(sys.argv[1]), int(sys.argv[2]) * 1000
    home = os.path.expanduser("~")
    for number in range(count):
        directory = f"{home}/work/project{number % PROJECTS}"
        thread = Thread(directory, time.time() - chance.uniform(3600, 20 * 86_400))
        converse(thread, max(0, size - FIXED_BYTES), number % 250 == 0)
        path = f"{home}/.claude/projects/{directory.replace('/', '-')}/{thread.id}.jsonl"
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "w") as file:
            file.writelines(thread.lines)
        os.utime(path, (thread.now, thread.now))


main()
