use super::*;

#[test]
fn changes_with_no_watch_are_the_users() {
    let fixture = Fixture::new();
    let guard = fixture.guard();
    drop(watch(&guard, &[]));
    fixture.run("echo mine > .git/hooks/h; git config core.pager less");
    assert_eq!(fixture.refused("git config user.name B"), NONE);
    assert_eq!(fixture.refused("echo x > .git/hooks/h"), [".git/hooks/h"]);
    assert_eq!(fixture.read(".git/hooks/h"), "mine\n");
}

#[test]
fn linked_worktrees_share_a_guard() {
    let fixture = Fixture::new();
    fixture.run("git worktree add -q ../w");
    let (linked, before) = (fixture.root.join("w"), fixture.read("../w/.git"));
    let (first, first_log) = watch(&fixture.guard(), &[]);
    let (second, second_log) = watch(&GitGuard::of(&linked, &folders_outside(&linked, &[])), &[]);
    fixture.run("echo x > .git/hooks/h");
    first.check();
    assert_eq!((first_log.all().len(), first_log.all()), (1, second_log.all()));
    fixture.run("echo gitdir: evil > ../w/.git");
    second.check();
    assert_eq!(fixture.read("../w/.git"), before);
    assert!(second_log.all()[1].kept_at.as_ref().unwrap().starts_with(fixture.project.join(".git")));
}

#[test]
fn a_folder_that_is_itself_a_git_folder_is_guarded() {
    let fixture = Fixture::new();
    let library = fixture.root.join("library");
    let (watch, log) = watch(&GitGuard::of(&library, &[]), &[library]);
    fixture.run("git push -q ../library main:other; echo x > ../library/hooks/update");
    drop(watch);
    assert_eq!((log.all().len(), fixture.has("../library/hooks/update")), (1, false));
}

#[test]
fn a_grant_lifts_the_guard_for_its_path_alone() {
    let fixture = Fixture::new();
    let (job, log) = watch(&fixture.guard(), &[]);
    let granted = watch(&fixture.guard(), &["", ".git", ".git/hooks"].map(|path| fixture.project.join(path)));
    fixture.run("echo granted > .git/hooks/h; git config core.pager x");
    drop(granted);
    fixture.run("echo x >> .git/hooks/h");
    drop(job);
    let targets: Vec<_> = log.all().into_iter().map(|refusal| refusal.target).collect();
    assert_eq!(targets, [".git/config", ".git/hooks/h"].map(|path| fixture.path(path)));
    assert_eq!(fixture.read(".git/hooks/h"), "granted\n");
}

#[test]
fn a_change_amid_a_flood_is_put_back_with_no_check() {
    let fixture = Fixture::new();
    let (_watch, log) = watch(&fixture.guard(), &[]);
    fixture.run("seq 20000 | xargs touch; echo x > .git/hooks/h");
    wait_until(|| !log.all().is_empty());
    assert!(!fixture.has(".git/hooks/h"));
}

#[test]
fn a_folder_that_cannot_be_watched_is_polled() {
    let fixture = Fixture::new();
    let (_watch, log) = watch(&GitGuard::of(&fixture.project.join("later"), &[]), &[]);
    fixture.run("git init -q later; echo x > later/.git/hooks/h");
    wait_until(|| !log.all().is_empty());
}

#[test]
fn watches_end_with_the_guard() {
    let fixture = Fixture::new();
    let inode = format!(" ino:{:x} ", rustix::fs::stat(fixture.project.join(".git")).unwrap().st_ino);
    let is_watched = || {
        let mut files = std::fs::read_dir("/proc/self/fdinfo").unwrap().flatten();
        files.any(|file| std::fs::read_to_string(file.path()).is_ok_and(|text| text.contains(&inode)))
    };
    let watch = watch(&fixture.guard(), &[]);
    assert!(is_watched());
    drop(watch);
    wait_until(|| !is_watched());
}
