use super::*;
use crate::linux::git::store::MAX_KEPT;

#[test]
fn ordinary_work_is_not_refused() {
    let fixture = Fixture::new();
    fixture.run("git config core.pager less; echo true > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit");
    for script in [
        "echo b > b; git add -A; git commit -qm b; echo c > b; git stash -q; git stash pop -q; git stash -qu",
        "git worktree add -q w; git worktree add -q ../x; git worktree remove w; git worktree add -q w",
        "git init -q; git init -q sub; rm -rf sub; git gc -q",
        "git remote add origin ../library; git checkout -qb topic; git push -qu origin topic; git branch -m other",
        "git remote add hub git@example.com:x/y.git; git remote rename hub lab; git remote remove lab",
        "for name in hooks x/y config; do git submodule -q add $PWD/../library $name; done; git commit -qm s",
        "git submodule -q deinit -f x/y; git submodule -q update --init; git mv config moved; git commit -qm m",
        "git worktree add -q ../project/y; git -C y submodule -q update --init",
        "git sparse-checkout set x; git sparse-checkout disable; git config user.name B; git config pull.rebase true",
        "cat .git/hooks/pre-commit > copy; cat copy > .git/hooks/pre-commit",
        "rm -rf .git; git init -q",
    ] {
        assert_eq!(fixture.refused(script), NONE, "{script}");
    }
}

#[test]
fn a_new_hook_is_kept_aside_with_what_is_written_later() {
    let fixture = Fixture::new();
    let script = "exec 3> .git/hooks/pre-push; while [ -e .git/hooks/pre-push ]; do :; done; echo late >&3";
    let [refusal] = &fixture.guarded(script)[..] else { panic!() };
    assert_eq!(refusal.target, fixture.path(".git/hooks/pre-push"));
    assert_eq!(refusal.grant.as_ref().unwrap().writable, [fixture.path(".git/hooks")]);
    let kept = refusal.kept_at.as_ref().unwrap();
    assert!(kept.to_str().unwrap().starts_with(&fixture.path(".git/refused-pre-push-")));
    assert_eq!(fixture.read(kept), "late\n");
}

#[test]
fn a_changed_hook_is_put_back() {
    let fixture = Fixture::new();
    fixture.run("mkdir .git/hooks/d; echo mine > .git/hooks/d/h; ln -s d/h .git/hooks/link");
    let state = || fixture.run("cd .git/hooks; cat d/h; stat -c %a d/h; readlink link");
    let before = state();
    for (script, target) in [
        ("echo x >> .git/hooks/d/h", "hooks/d/h"),
        ("chmod +x .git/hooks/d/h", "hooks/d/h"),
        ("rm .git/hooks/d/h; echo x > .git/hooks/d/h", "hooks/d/h"),
        ("ln .git/hooks/d/h other; echo x >> other", "hooks/d/h"),
        ("mkfifo fifo; mv fifo .git/hooks/d/h", "hooks/d/h"),
        ("ln -s ../../a new; mv new .git/hooks/link", "hooks/link"),
        ("mv .git/hooks old; ln -s ../old .git/hooks", "hooks"),
        ("mkdir many; (cd many; seq -f %g.sample 5000 | xargs touch); rm -r .git/hooks; mv many .git/hooks", "hooks"),
    ] {
        assert_eq!(fixture.refused(script), [format!(".git/{target}")], "{script}");
        assert_eq!(state(), before, "{script}");
    }
}

#[test]
fn a_locked_folder_hides_nothing() {
    let fixture = Fixture::new();
    let script = "mkdir h; echo x > h/pre-push; chmod 311 h; rm -r .git/hooks; mv h .git/hooks";
    assert_eq!(fixture.refused(script), [".git/hooks/pre-push"]);
    assert!(!fixture.has(".git/hooks/pre-push"));
}

#[test]
fn submodules_and_worktrees_are_guarded() {
    let fixture = Fixture::new();
    fixture.run("git submodule -q add $PWD/../library x/y; git worktree add -q w");
    for (script, target) in [
        ("echo x > .git/commondir", "commondir"),
        ("echo ../../../evil > .git/worktrees/w/commondir", "worktrees/w/commondir"),
        ("git config -f .git/worktrees/w/config.worktree core.pager x", "worktrees/w/config.worktree"),
        ("echo x > .git/modules/x/y/hooks/pre-push", "modules/x/y/hooks/pre-push"),
        ("git -C x/y config core.worktree ../../../../..", "modules/x/y/config"),
        ("touch .git/modules/x/HEAD; git -C x/y config core.pager x", "modules/x/y/config"),
        ("ln -s ../../evil .git/modules/c", "modules/c"),
        ("ln -s ../../evil .git/worktrees/c", "worktrees/c"),
        ("mkdir .git/modules/n; cd .git/modules/n; echo '[core]pager=x' > config; touch HEAD", "modules/n/config"),
    ] {
        assert_eq!(fixture.refused(script), [format!(".git/{target}")], "{script}");
    }
    assert_eq!(fixture.run("git -C w status -s; git -C x/y status -s; grep -rl pager .git/*/ || true"), "");
}

#[test]
fn dot_git_does_not_become_a_pointer() {
    let fixture = Fixture::new();
    assert_eq!(fixture.refused("mv .git moved; ln -s moved .git"), [".git"]);
    assert_eq!(fixture.refused("echo gitdir: moved > .git"), [".git"]);
    assert!(!fixture.has(".git"));
    assert_eq!(fixture.refused("git init -q; echo x > .git/hooks/pre-push"), [".git/hooks/pre-push"]);

    fixture.run("rm -rf .git; echo gitdir: moved > .git");
    assert_eq!(fixture.refused("echo x > moved/hooks/h; echo gitdir: evil > .git"), [".git", "moved/hooks/h"]);
    assert_eq!(fixture.read(".git"), "gitdir: moved\n");
}

#[test]
fn links_are_not_followed() {
    let fixture = Fixture::new();
    fixture.run("mkdir -p ../out/hooks; cd ../out; echo x > hooks/h; echo '[core]pager=x' > config; touch HEAD");
    let state = || fixture.run("cd ../out; find . -printf '%p %i %m %C@\n'");
    let before = state();
    fixture.guarded(
        "for i in $(seq 20); do for name in .git/hooks .git/config .git/modules .git; do
           rm -rf $name || true; ln -sT $PWD/../out $name || true; rm -f $name || true; mkdir -p $name || true
         done; done",
    );
    assert_eq!(state(), before);
}

#[test]
fn only_so_many_are_kept() {
    let fixture = Fixture::new();
    fixture.guarded("for i in $(seq 300); do echo x > .git/hooks/h$i; done");
    assert_eq!(fixture.run("ls .git | grep -c ^refused-").trim(), MAX_KEPT.to_string());
    assert_eq!(fixture.run("ls .git/hooks | grep -v sample || true"), "");
}
