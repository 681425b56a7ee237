from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from unittest import mock

from mooring_helper.base.errors import Refusal
from mooring_helper.work import git as git_module
from mooring_helper.work import making, removing
from mooring_helper.work.git import Git
from mooring_helper.work.making import Made, make_worktree
from mooring_helper.work.worktrees import (
    find_worktree,
    list_worktrees,
    note_delivered,
    record_path,
    worktree_around,
    worktree_path,
)

IDENTITY = "[user]\nname = dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n[protocol]\nallow = always\n"


class Crash(BaseException):
    pass


class WorktreeCase(unittest.TestCase):
    """A home with the checkout `my app`. Writers are tested with real processes, in test/e2e/worktrees."""

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.home = Path(os.path.realpath(folder.name))
        self.app = self.home / "my app"
        self.patch(mock.patch.dict(os.environ, HOME=str(self.home)))
        self.patch(mock.patch.object(git_module, "read_environment", lambda: dict(os.environ)))
        self.look = self.patch(mock.patch.object(removing, "require_deserted"))
        (self.home / ".gitconfig").write_text(IDENTITY)
        self.app.mkdir()
        self.sh("git init -q; seq 30 >a.txt; printf '.env*\nbuild/\n' >.gitignore; git add -A; git commit -qm first")

    def patch(self, patcher: Any) -> Any:
        self.addCleanup(patcher.stop)
        return patcher.start()

    def sh(self, script: str, where: Path | None = None) -> str:
        done = subprocess.run(["sh", "-ec", script], cwd=where or self.app, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout.strip()

    def make(self, name: str = "fix", key: str = "k1", **options: Any) -> Made:
        return make_worktree(Git(str(self.app)), name, key, **options)

    def work(self, script: str = ":", **options: Any) -> Path:
        """Makes the worktree `fix`, and runs the script in it."""
        path = Path(self.make(**options).worktree.path)
        self.sh(script, path)
        return path

    def refused(self, code: str, words: str, action: Any) -> None:
        with self.assertRaises(Refusal) as caught:
            action()
        self.assertEqual(caught.exception.code, code, caught.exception.message)
        self.assertIn(words, caught.exception.message)

    def remove(self, force: bool = False) -> list[str]:
        return removing.remove_worktree("fix", os.urandom(4).hex(), force)["kept"]

    def assert_no_trace(self, branches: str = "main") -> None:
        self.assertEqual(list_worktrees(), [])
        self.assertEqual(list(Path(worktree_path("fix")).parent.glob("*fix*")), [])
        self.assertEqual(self.sh("git branch --format='%(refname:short)'"), branches)
        self.assertEqual(self.sh("git worktree list | wc -l; git for-each-ref refs/mooring/worktrees"), "1")


class Making(WorktreeCase):
    def test_it_begins_at_head_in_the_same_folder_and_the_checkout_is_unchanged(self) -> None:
        self.sh("mkdir -p pkg; touch pkg/x; git add -A; git commit -qm pkg; echo mine >>a.txt")
        index = (self.app / ".git/index").read_bytes()
        made = make_worktree(Git(str(self.app / "pkg")), "fix", "k1")
        self.assertEqual(made.directory, f"{self.home}/.local/share/mooring/worktrees/fix/pkg")
        self.assertEqual(self.sh("git status -sb", Path(made.directory)), "## fix")
        self.assertEqual((self.app / ".git/index").read_bytes(), index)
        self.assertEqual(worktree_around(made.directory), made.worktree)
        self.assertIsNone(worktree_around(f"{made.worktree.path}2"))

    def test_a_tree_of_changes_is_left_uncommitted_and_outlives_gc(self) -> None:
        tree = self.sh("echo new >b.txt; git rm -q a.txt; git add -A; git write-tree; git reset -q --hard")
        path = self.work("git gc -q --prune=now", tree=tree)
        self.assertEqual(self.sh(f"git cat-file -t {tree}; git status -s", path), "tree\n D a.txt\n?? b.txt")

    def test_changes_outside_a_sparse_cone_come_along(self) -> None:
        self.sh("mkdir in out; touch in/x out/edit out/gone out/same; git add -A; git commit -qm more")
        tree = self.sh("echo 1 | tee out/edit >out/new; rm out/gone; git add -A; git write-tree; git reset -q --hard")
        self.sh("git sparse-checkout set --sparse-index in")
        found = self.sh("cat out/*; git status -s", self.work(tree=tree))
        self.assertEqual(found, "1\n1\n M out/edit\n D out/gone\n?? out/new")
        self.assertEqual(self.remove(), [])

    def test_only_files_that_are_both_named_and_ignored_are_copied(self) -> None:
        (self.app / ".worktreeinclude").write_bytes(b"\xef\xbb\xbf.env*\r\n# note\r\nbuild/k*\r\nplain.txt\r\n")
        self.sh("""mkdir -p build :odd; echo s >.env; chmod 600 .env; ln -s .env .env.link; touch ':odd/.env é'
            touch build/keep build/other plain.txt""")
        self.assertEqual(self.make().copied, 4)
        found = self.sh("git ls-files -z --others; stat -c %a .env; readlink .env.link", Path(worktree_path("fix")))
        self.assertEqual(found.split("\0"), [".env", ".env.link", ":odd/.env é", "build/keep", "600\n.env"])

    def test_a_file_that_only_an_uncommitted_rule_ignores_stays_behind(self) -> None:
        self.sh("echo key >secret; echo secret | tee -a .gitignore >.worktreeinclude")
        made = self.make()
        self.assertEqual(made.copied, 0)
        self.assertRegex(made.warnings[0], "^secret was not copied")

    def test_no_copy_goes_through_a_committed_link(self) -> None:
        self.sh("""mkdir ../outside; ln -s "$HOME/outside" conf; git add conf; git commit -qm link
            rm conf; mkdir conf; touch conf/.env .env; git rm -q --cached conf; echo .env >.worktreeinclude""")
        self.assertEqual((self.make().copied, os.listdir(self.home / "outside")), (1, []))

    def test_no_hook_of_the_repository_runs(self) -> None:
        self.sh("""mkdir hooks; for hook in post-checkout post-index-change reference-transaction; do
            printf '#!/bin/sh\ntouch ~/ran\n' >hooks/$hook; chmod +x hooks/$hook; done
            git add -A; git commit -qm hooks; git config core.hooksPath hooks""")
        self.make()
        self.remove()
        self.assertFalse((self.home / "ran").exists())

    def test_a_name_is_unique_on_the_host_and_a_repeat_changes_nothing(self) -> None:
        first = self.make().worktree
        self.assertEqual(self.make().worktree, first)
        self.refused("occupied", "already has a worktree fix", lambda: self.make(key="k2"))
        self.sh("git clone -q . ../other")
        self.refused("occupied", "my app", lambda: make_worktree(Git(f"{self.home}/other"), "fix", "k3"))

    def test_one_that_is_not_ready_goes_to_the_next_command_for_its_repository(self) -> None:
        path = self.work("touch half", ready=False)
        self.sh("git clone -q . ../other")
        self.refused("occupied", "my app", lambda: make_worktree(Git(f"{self.home}/other"), "fix", "k3"))
        self.assertEqual(self.make(key="k2").worktree.stage, "ready")
        self.assertTrue((path / "half").exists())

    def test_of_many_at_once_each_name_is_made_once(self) -> None:
        def attempt(number: int) -> bool:
            try:
                return bool(self.make(f"w{number % 4}", f"k{number}"))
            except Refusal as refusal:
                self.assertEqual(refusal.code, "occupied")
                return False

        self.assertEqual(sum(ThreadPoolExecutor(8).map(attempt, range(8))), 4)

    def test_bad_input_makes_nothing(self) -> None:
        for name in ("", "-x", "a/b", "../x", "a b", "a..b", "a.", "a.lock", "HEAD", "é", "x" * 65, "a\n"):
            self.refused("bad_usage", "cannot name", lambda name=name: self.make(name))
        self.sh("git branch taken/one; git init -q ../unborn")
        self.refused("occupied", "branch main", lambda: self.make("main"))
        self.refused("occupied", "branch taken/one", lambda: self.make("taken"))
        self.refused("bad_usage", "needs a git repository", lambda: make_worktree(Git(str(self.home)), "fix", "k"))
        self.refused("bad_usage", "no commit yet", lambda: make_worktree(Git(f"{self.home}/unborn"), "fix", "k"))
        self.assert_no_trace("main\ntaken/one")

    def test_a_failed_checkout_is_undone(self) -> None:
        self.sh("""echo '*.txt filter=broken' >.git/info/attributes
            git config filter.broken.smudge false; git config filter.broken.required true""")
        self.refused("failed", "smudge filter broken failed", self.make)
        self.assert_no_trace()

    def test_one_that_a_crash_left_is_made_again_or_can_be_removed(self) -> None:
        power_cut = mock.patch.multiple(
            making, copy_included=mock.Mock(side_effect=Crash), discard_worktree=mock.Mock()
        )
        with power_cut, self.assertRaises(Crash):
            self.make()
        self.refused("occupied", "did not finish", lambda: self.make(key="k2"))
        self.assertEqual(self.make().worktree.stage, "ready")
        self.remove()
        self.assert_no_trace()

    def test_a_bare_repository_and_sha256_work(self) -> None:
        self.sh("""git init -q --object-format=sha256 ../new; cd ../new; touch x; git add x; git commit -qm x
            git clone -q --bare . ../bare.git""")
        made = make_worktree(Git(f"{self.home}/bare.git"), "fix", "k")
        self.assertEqual(self.sh("touch y; git status -sb", Path(made.directory)), "## fix\n?? y")
        self.assertEqual(self.sh(f"git -C ../bare.git ls-tree --name-only {self.remove(force=True)[0]}"), "x\ny")

    def test_a_record_keeps_later_fields_and_one_of_a_later_version_is_named(self) -> None:
        self.make()
        record = Path(record_path("fix"))
        record.write_text(json.dumps({**json.loads(record.read_text()), "later": 1}))
        note_delivered("fix", ["a" * 40])
        self.assertEqual(json.loads(record.read_text())["later"], 1)
        record.write_text('{"v": 2}')
        warnings: list[str] = []
        self.assertEqual((list_worktrees(warnings), len(warnings)), ([], 1))
        self.refused("unknown_state", "newer Mooring", self.remove)


COMMIT_TWICE = "sed -i 1s/.*/one/ a.txt; git commit -qam one; echo two >b.txt; git add -A; git commit -qm two"


class Removing(WorktreeCase):
    def lose(self, words: str) -> list[str]:
        """It is refused, and then forced. Gives the refs."""
        self.refused("would_lose_work", words, self.remove)
        kept = self.remove(force=True)
        self.sh("git reflog expire --expire=now --all; git gc -q --prune=now; git fsck")
        return kept

    def test_one_with_no_work_goes_with_its_branch_and_its_ignored_files(self) -> None:
        self.work('mkdir -p build/cache; touch build/cache/x; chmod a-w build/cache; ln -s "$HOME" build/home')
        first = removing.remove_worktree("fix", "r1", False)
        self.assertEqual((first["kept"], removing.remove_worktree("fix", "r1", False)), ([], first))
        self.assert_no_trace()
        self.refused("not_found", "no worktree fix", self.remove)

    def test_force_keeps_commits_and_every_kind_of_uncommitted_change(self) -> None:
        self.work(f"{COMMIT_TWICE}; rm b.txt; echo new >'-n é'; echo more >>a.txt")
        (ref,) = self.lose("commits, uncommitted changes")
        self.assertEqual(self.sh(f"git log --format=%s {ref}^; git show '{ref}:-n é'"), "two\none\nfirst\nnew")
        self.assertEqual(self.sh(f"git diff --name-status {ref}^ {ref} -- '*.txt'"), "M\ta.txt\nD\tb.txt")
        self.assert_no_trace()

    def test_pulled_work_goes_but_not_what_came_after(self) -> None:
        path = self.work(f"{COMMIT_TWICE}; echo three >c.txt")
        note_delivered("fix", self.sh("git add -A; git write-tree; git rev-parse HEAD", path).split())
        self.sh("echo four >d.txt", path)
        self.refused("would_lose_work", "merged: uncommitted changes.", self.remove)
        (path / "d.txt").unlink()
        self.assertEqual(self.remove(), [])

    def test_each_way_of_merging_counts(self) -> None:
        squash = "git merge -q --squash fix; git commit -qm squashed"
        ways = {
            "merge": "git merge -q fix",
            "squash": squash,
            "squash into a changed file": f"echo 31 >>a.txt; git commit -qam later; {squash}",
            "squash, changed again": f"{squash}; sed -i 1s/.*/uno/ a.txt; git commit -qam again",
            "rebase": "git commit -q --allow-empty -m later; git cherry-pick ..fix",
            "squash on a remote": f"{squash}; git update-ref refs/remotes/origin/main @; git reset -q --hard @^",
        }
        first = self.sh("git rev-parse HEAD")
        for way, script in ways.items():
            with self.subTest(way):
                self.sh(f"git reset -q --hard {first}")
                self.work(COMMIT_TWICE)
                self.refused("would_lose_work", "commits", self.remove)
                self.sh(script)
                self.assertEqual(self.remove(), [])

    def test_a_squash_does_not_cover_a_later_commit_though_it_only_indents(self) -> None:
        path = self.work(COMMIT_TWICE)
        self.sh("git merge -q --squash fix; git commit -qm squashed")
        self.sh("echo '  two' >b.txt; git commit -qam indent", path)
        self.lose("commits")

    def test_work_that_moved_here_is_not_taken_for_pulled(self) -> None:
        self.work(commit=self.sh("git commit-tree -p @ -m moved $(git mktree </dev/null)"), is_copy=False)
        self.lose("commits")

    def test_a_detached_head_and_the_branch_that_it_left_are_both_kept(self) -> None:
        self.work(f"{COMMIT_TWICE}; git switch -qd main; touch c; git add c; git commit -qm loose")
        (ref,) = self.lose("commits, commits on the branch fix")
        self.assertEqual(self.sh(f"git log --no-walk=unsorted --format=%s {ref}^1 {ref}^2"), "loose\ntwo")

    def test_a_branch_that_the_agent_made_stays(self) -> None:
        self.work(f"git switch -qc theirs; {COMMIT_TWICE}")
        self.lose("commits")
        self.assert_no_trace("main\ntheirs")

    def test_a_changed_copy_is_work_until_the_checkout_has_the_same(self) -> None:
        self.sh("echo A=1 | tee .env >.env.gone; echo '.env*' >.worktreeinclude")
        self.work("echo A=2 >.env; rm .env.gone")
        (ref,) = self.lose("merged: changes to the copied file .env.")
        self.assertEqual(self.sh(f"git show {ref}:.env"), "A=2")
        self.work("echo A=3 | tee .env >'../../../../../my app/.env'")
        self.assertEqual(self.remove(), [])

    def test_changes_that_git_was_told_to_overlook_are_work(self) -> None:
        for flag in ("--assume-unchanged", "--skip-worktree"):
            self.work(f"git update-index {flag} a.txt; echo hidden >a.txt")
            self.assertEqual(self.sh(f"git show {self.lose('uncommitted')[0]}:a.txt"), "hidden")

    def test_in_a_sparse_checkout_a_new_file_outside_the_cone_is_work_and_an_absent_one_is_not(self) -> None:
        self.sh("mkdir in out; touch in/x out/y; git add -A; git commit -qm more")
        self.sh("git sparse-checkout set --sparse-index in")
        self.assertFalse((self.work() / "out").exists())
        self.assertEqual(self.remove(), [])
        self.work("mkdir out; touch out/new")
        self.assertEqual(self.sh(f"git diff --name-status main {self.lose('uncommitted')[0]}"), "A\tout/new")

    def test_work_in_a_submodule_is_refused_and_kept(self) -> None:
        self.sh('git clone -q . ../lib; git submodule -q add "$HOME/lib" lib; git commit -qm lib')
        self.work("git submodule -q update --init")
        self.assertEqual(self.remove(), [])
        self.work("echo loose >lib/x")
        self.assertEqual(self.sh(f"git show {self.lose('uncommitted')[0]}:lib/x"), "loose")
        path = self.work(f"git submodule -q update --init; cd lib; {COMMIT_TWICE}; cd ..; git commit -qam pointer")
        note_delivered("fix", [self.sh("git rev-parse HEAD", path)])
        (ref,) = self.lose("work in the repository lib")
        self.assertEqual(self.sh(f"git show {ref}:b.txt"), "two")

    def test_work_in_repositories_under_an_ignored_folder_is_refused_and_kept(self) -> None:
        self.work(
            "git worktree add -qd build/side; echo side >build/side/x; git init -q build/new; echo new >build/new/x"
        )
        kept = self.lose("work in the repository build/")
        self.assertEqual(sorted(self.sh(f"git show {ref}:x") for ref in kept), ["new", "side"])

    def test_with_its_folder_gone_its_commits_still_count(self) -> None:
        shutil.rmtree(self.work(COMMIT_TWICE))
        self.assertEqual(self.sh(f"git show {self.lose('commits on the branch fix')[0]}:b.txt"), "two")
        self.assert_no_trace()

    def test_what_mooring_did_not_make_stays(self) -> None:
        self.sh("git worktree add -q ../mine; mv ../mine ../unplugged")
        self.refused("not_found", "no worktree mine", lambda: removing.remove_worktree("mine", "r", True))
        path = self.work("git worktree lock .")
        self.refused("refused", "is locked", lambda: self.remove(force=True))
        self.sh(f"git worktree remove -ff {path}; git init -q {path}")
        self.refused("refused", "no longer a worktree", lambda: self.remove(force=True))
        shutil.rmtree(path)
        self.remove()
        self.assertIn("[mine]", self.sh("git worktree list"))

    def test_with_its_repository_gone_its_files_stay(self) -> None:
        path = self.work("touch new")
        shutil.rmtree(self.app)
        self.refused("refused", "cannot tell what it holds", lambda: self.remove(force=True))
        path.rename(self.home / "saved")
        self.assertEqual((self.remove(), list_worktrees()), ([], []))

    def test_an_agent_that_starts_during_the_checks_keeps_it(self) -> None:
        path = self.work()
        self.look.side_effect = [None, Refusal("held", "in use")]
        self.refused("held", "in use", self.remove)
        self.assertEqual(self.sh("git status -sb", path), "## fix")

    def test_a_removal_that_was_cut_short_is_finished_by_the_next(self) -> None:
        for step in ("write_document", "save_worktree", "remove_folder", "discard_worktree"):
            with self.subTest(step):
                self.work(f"echo {step} >new")
                with mock.patch.object(removing, step, side_effect=Crash), self.assertRaises(Crash):
                    self.remove(force=True)
                self.assertIsNotNone(find_worktree("fix"))
                self.assertEqual(self.sh(f"git show {self.remove(force=True)[0]}:new"), step)
                self.assert_no_trace()
