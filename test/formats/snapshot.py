"""Usage: snapshot.py save FOLDER... >sample.json, or snapshot.py load <sample.json. Paths are relative to the home."""

import base64
import json
import os
import sqlite3
import sys
from contextlib import closing

# These are made again when they are missing.
LEFT_OUT = ("helpers", "cache", "tools", "hooks", "sessions", "stand-in.journal")


def describe(path):
    with open(path, "rb") as file:
        content = file.read()
    if content.startswith(b"SQLite format 3"):
        with closing(sqlite3.connect(path)) as db:
            version = db.execute("PRAGMA user_version").fetchone()[0]
            return {"sql": [*db.iterdump(), f"PRAGMA user_version = {version};"]}
    try:
        return {"text": content.decode()}
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(content).decode()}


def save(roots):
    sample = {}
    for folder, folders, names in (found for root in roots for found in os.walk(root)):
        folders[:] = sorted(set(folders) - set(LEFT_OUT))
        sample[folder] = {"folder": True}
        for path in (f"{folder}/{name}" for name in sorted(set(names) - set(LEFT_OUT))):
            if os.path.isfile(path) and not path.endswith(("-wal", "-shm")):
                sample[path] = describe(path)
    json.dump(sample, sys.stdout, indent=2)


def load():
    for path, entry in json.load(sys.stdin).items():
        if "folder" in entry:
            os.makedirs(path, 0o700, exist_ok=True)
        elif "sql" in entry:
            with closing(sqlite3.connect(path)) as db:
                db.executescript("\n".join(entry["sql"]))
        else:
            with open(path, "wb") as file:
                file.write(entry["text"].encode() if "text" in entry else base64.b64decode(entry["base64"]))


if __name__ == "__main__":
    os.chdir(os.path.expanduser("~"))
    save(sys.argv[2:]) if sys.argv[1] == "save" else load()
