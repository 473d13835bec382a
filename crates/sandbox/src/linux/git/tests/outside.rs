use super::*;

#[test]
fn a_work_tree_gets_its_own_git_folder() {
    let fixture = Fixture::new();
    fixture.run("mkdir -p d/e; git worktree add -q ../w; git submodule -q add $PWD/../library s");
    let of = |path: &str| folders_outside(&fixture.root.join(path), &[]);
    assert!(of("project").is_empty());
    assert_eq!(of("project/d/e"), [fixture.project.join(".git")]);
    assert_eq!(of("w"), [fixture.project.join(".git")]);
    assert_eq!(of("project/s"), [fixture.project.join(".git/modules/s")]);
    assert!(folders_outside(&fixture.project.join("d/e"), &[fixture.project.join("d")]).is_empty());
    assert!(folders_outside(&fixture.project.join("d/e"), std::slice::from_ref(&fixture.project)).is_empty());
}

#[test]
fn a_forged_pointer_gets_nothing() {
    let fixture = Fixture::new();
    fixture.run("git worktree add -q ../w; git worktree add -q ../f/w2; git submodule -q add $PWD/../library s");
    for script in [
        "ln -s ../project/.git .git",
        "mkfifo .git",
        "echo gitdir: ../project/.git > .git",
        "echo gitdir: ../project/.git/modules/s > .git",
        "cp ../w/.git .git",
        "cp w2/.git .git; rm -r w2; ln -s . w2",
        "mkdir -p worktrees/x; cd worktrees/x; echo ../../.git > gitdir; echo ../../../library > commondir
         echo gitdir: worktrees/x > ../../.git",
    ] {
        fixture.run(&format!("cd ../f; rm -f .git; {script}"));
        assert!(folders_outside(&fixture.root.join("f"), &[]).is_empty(), "{script}");
    }
}
