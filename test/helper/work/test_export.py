"""The scripts of docker/work that read an agent's checkout."""

from __future__ import annotations

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

SCRIPTS = Path(__file__).parents[3] / "docker" / "work"
SETTINGS = "[user]\nname=dev\nemail=dev@example.com\n[init]\ndefaultBranch=main\n[protocol]\nallow=always\n"
WHOLE = "MOORING_WORKSPACE=repository"


class Case(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.home = Path(os.path.realpath(folder.name))
        (self.home / ".gitconfig").write_text(SETTINGS)
        (self.home / "app").mkdir()
        self.sh("git init -q; mkdir in out; echo a >in/a; echo b >out/b; echo ignored >.gitignore")
        self.sh("git add .; GIT_COMMITTER_DATE='1000000000 +0000' git commit -qm First")

    def sh(self, script: str) -> str:
        env = {"PATH": os.environ["PATH"], "HOME": str(self.home), "W": str(SCRIPTS)}
        done = subprocess.run(["sh", "-ec", script], cwd=self.home / "app", env=env, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout.strip()

    def named(self, variables: str = WHOLE) -> list[str]:
        """What a description has besides HEAD and the files, without ids."""
        lines = [line.split(" ") for line in self.sh(f"{variables} sh $W/export.sh describe").splitlines()]
        kept = [words for words in lines if words[0] in ("other", "tag", "detached", "edits", "submodule", "nested")]
        return [" ".join(word for word in words if len(word) != 40) for words in kept]

    def changed(self) -> list[str]:
        return self.sh("sh $W/export.sh diff $(git rev-list --max-parents=0 HEAD) --name-status").splitlines()


class Export(Case):
    def test_files_outside_a_sparse_cone_count_when_they_are_there_and_are_not_missed_otherwise(self) -> None:
        for index in ("--no-sparse-index", "--sparse-index"):
            with self.subTest(index):
                self.sh(f"rm -rf out far; git checkout -q .; git sparse-checkout set --cone {index} in")
                self.sh("mkdir far; echo new >far/new")
                self.assertEqual(self.changed(), ["A\tfar/new"])
                self.sh("mkdir -p out; echo edited >out/b")
                self.assertEqual(self.changed(), ["A\tfar/new", "M\tout/b"])
                self.sh("echo b >out/b; git sparse-checkout disable")

    def test_a_tag_counts_only_if_nothing_else_reaches_its_commit(self) -> None:
        self.sh("""commit() { git commit-tree -m $1 HEAD:; }
            git tag released; git tag light $(commit light); git tag -m Note heavy $(commit heavy); git tag tree HEAD:
            git branch side $(commit side); git tag on-side side
            git update-ref refs/remotes/origin/old $(commit old); git tag upstream origin/old""")
        self.assertEqual(self.named(), ["other side", "tag heavy", "tag light"])
        self.assertEqual(self.named(""), [])

    def test_other_worktrees_count_wherever_they_are_and_when_their_folder_is_gone(self) -> None:
        self.sh("""for path in clean 'ignored/my edits' ../outside gone; do git worktree add -qd "$path"; done
            echo x >'ignored/my edits/x'; git init -q 'ignored/my edits/inner'; git init -q vendored
            for path in ../outside gone; do git -C $path commit -qm $path --allow-empty; done; rm -r gone""")
        inside = ["detached gone", "edits ignored/my edits", "nested ignored/my edits/inner", "nested vendored"]
        self.assertEqual(sorted(self.named()), [f"detached {self.home}/outside", *inside])
        self.assertEqual(sorted(self.named("MOORING_WORKSPACE=worktree MOORING_BRANCH=main")), inside)

    def test_of_a_shared_repository_only_the_worktrees_own_branch_counts(self) -> None:
        self.sh("""git worktree add -q ../fix; git commit -qm Mine --allow-empty; echo x >in/a; git stash -q
            cd ../fix; git commit -qm Fix --allow-empty; git switch -qd HEAD^""")
        self.assertEqual(self.named("cd ../fix; MOORING_WORKSPACE=worktree MOORING_BRANCH=fix"), ["other fix"])

    def test_a_submodule_is_named_only_for_what_its_remote_lacks(self) -> None:
        self.sh("""git clone -q . ../deep; git clone -q . ../lib; cd ../lib; git submodule -q add ~/deep
            git commit -qm Deep; git tag orphan $(git commit-tree -m Orphan HEAD:)
            cd ../app; git submodule -q add ../lib 'my lib'; git commit -qm Lib""")
        for work in (
            "echo x >untracked",
            "git commit -qm Inner --allow-empty",
            "git switch -qc idea; git commit -qm Idea --allow-empty; git switch -qd HEAD^",
            "git commit -qm Tagged --allow-empty; git tag mine; git switch -qd HEAD^",
            "cd deep; git branch idea $(git commit-tree -m Idea HEAD:)",
        ):
            with self.subTest(work):
                self.sh("rm -rf 'my lib' .git/modules; git submodule -q update --init --recursive")
                self.assertEqual(self.named(), [])
                self.sh(f"cd 'my lib'; {work}")
                self.assertEqual(self.named(), ["submodule my lib"])

    def test_files_in_the_folder_of_a_submodule_that_is_not_checked_out_are_named(self) -> None:
        self.sh("git clone -q . ../lib; git submodule -q add ../lib; git commit -qm Lib; git submodule -q deinit lib")
        self.assertEqual(self.named(), [])
        self.sh("echo x >lib/x")
        self.assertEqual(self.named(), ["nested lib"])

    def test_a_diff_goes_into_submodules(self) -> None:
        self.sh("git clone -q . ../lib; git submodule -q add ../lib; git commit -qm Lib")
        self.sh("cd lib; echo committed >>in/a; git commit -qam Inner; echo new >new")
        added = [line for line in self.sh("sh $W/export.sh diff HEAD").splitlines() if line.startswith("+")]
        self.assertEqual(added[2:], ["+++ b/lib/in/a", "+committed", "+++ b/lib/new", "+new"])

    def test_a_merge_with_conflicts_is_read_as_its_files_are_and_nothing_is_written(self) -> None:
        self.sh("""git switch -qc side; echo side >in/a; git commit -qam Side; git switch -q main
            echo main >in/a; git commit -qam Main; ! git merge -q side
            printf '#!/bin/sh\\ntouch ran\\n' >.git/hooks/post-index-change; chmod +x .git/hooks/post-index-change""")
        fingerprint = "find . -type f | sort | xargs cksum"
        before = self.sh(fingerprint)
        self.assertIn("+<<<<<<< HEAD", self.sh("sh $W/export.sh diff HEAD"))
        self.assertEqual(self.sh(fingerprint), before)

    def test_a_file_counts_whatever_its_line_endings(self) -> None:
        self.sh(r"git config core.autocrlf input; git config core.safecrlf true; printf 'a\r\n' >'-é dos'")
        self.assertEqual(self.changed(), ['A\t"-\\303\\251 dos"'])

    def test_files_may_go_while_it_reads(self) -> None:
        self.sh("git config filter.tidy.clean 'rm -f b-goes; cat'; echo 'a-stays filter=tidy' >.git/info/attributes")
        self.sh("echo a >a-stays; echo b >b-goes")
        self.assertEqual(self.changed(), ["A\ta-stays"])

    def test_a_file_may_become_a_folder_and_the_reverse(self) -> None:
        self.sh("rm -r in/a out; mkdir in/a; echo x >in/a/x; echo y >out")
        self.assertEqual(self.changed(), ["D\tin/a", "A\tin/a/x", "A\tout", "D\tout/b"])

    def test_a_pack_has_only_what_the_reader_lacks(self) -> None:
        self.sh("echo new >new")
        count = "sh $W/export.sh pack {} >../pack; sed '1,/^$/d' ../pack | od -An -tu1 -j11 -N1"
        self.assertEqual(self.sh(count.format(f"$(git rev-parse HEAD) {'0' * 40}")), "2")
        self.assertEqual(self.sh(count.format("")), "9")


class Scripts(unittest.TestCase):
    def test_none_uses_the_builtin_whose_failure_always_ends_a_macs_sh(self) -> None:
        for script in SCRIPTS.glob("*.sh"):
            self.assertNotRegex(script.read_text(), r"(?m)^[^#\n]*\bcommand ", script.name)


class Start(Case):
    def start(self, seconds: int, directory: str = "in") -> dict[str, str]:
        lines = self.sh(f"sh $W/start.sh {directory} {seconds}").splitlines()
        return {key: value for key, _, value in (line.partition(" ") for line in lines)}

    def test_it_is_where_head_was_at_that_time(self) -> None:
        first = self.sh("git rev-parse HEAD")
        self.sh("GIT_COMMITTER_DATE='1000000100 +0000' git commit -qm Second --allow-empty")
        self.assertEqual(self.start(999999999), {"root": f"{self.home}/app"})
        self.assertEqual(self.start(1000000099)["commit"], first)
        self.assertEqual(self.start(1000000100)["commit"], self.sh("git rev-parse HEAD"))
        self.assertEqual([self.start(1000000000, ".."), self.start(1000000000, "missing")], [{}, {}])

    def test_files_that_look_like_a_repository_are_not_taken_for_one(self) -> None:
        """A commit can hold them with their configuration, so they can come out of a sandbox."""
        self.sh("git clone -q --bare . in/x; cd in/x; git config core.bare false; git config core.worktree .")
        self.assertEqual(self.start(1000000000, "in/x"), {})

    def test_a_reflog_that_begins_later_gives_its_oldest_commit_and_none_gives_head(self) -> None:
        first = self.sh("git rev-parse HEAD")
        self.sh("git clone -q . ../clone; git -C ../clone commit -qm Second --allow-empty")
        self.assertEqual([self.start(time, "../clone")["commit"] for time in (0, 1000000000)], [first, first])
        self.sh("rm -r ../clone/.git/logs")
        self.assertEqual(self.start(1000000000, "../clone")["commit"], self.sh("git -C ../clone rev-parse HEAD"))

    def test_the_files_that_came_with_a_clone_count_until_its_head_moves(self) -> None:
        came = self.sh(
            "echo wip >wip; git add wip; git update-ref refs/mooring/start $(git write-tree); git write-tree"
        )
        self.sh("echo x >x; git add x; GIT_COMMITTER_DATE='1000000100 +0000' git commit -qm Second")
        self.assertEqual(self.start(1000000050)["tree"], came)
        self.assertEqual(self.start(1000000150)["tree"], self.sh("git rev-parse HEAD:"))
