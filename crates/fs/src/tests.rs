//! The rules that hold in a moment which no test from JavaScript can hit.

use std::{
    fs::{self, File},
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    time::Duration,
};

use natives_base::{CancelToken, Code};

use super::{
    LockedFile, PathLock, Snapshot, follow_links,
    transaction::{self, Write},
};

/// Reads `sub/file`, lets `meanwhile` act on it, and then writes it. Gives the error's code, and what the file then holds.
fn write_after(meanwhile: impl FnOnce(&Path)) -> (Option<Code>, String) {
    let (folder, token) = (tempfile::tempdir().unwrap(), CancelToken::default());
    let paths @ [path] = &[folder.path().canonicalize().unwrap().join("sub/file")];
    fs::create_dir(path.parent().unwrap()).unwrap();
    fs::write(path, "old").unwrap();
    let lock = PathLock::take(paths, &token).unwrap();
    let old = Snapshot::take(path, &lock, &token).unwrap().unwrap();
    std::thread::sleep(old.stamp.racy_for());
    meanwhile(path);
    let write = Write { path, bytes: b"ours", old: Some(&old), like: Some(&old), executable: None };
    (transaction::commit(&[write], &[], &lock, &token).err().map(|error| error.code), fs::read_to_string(path).unwrap())
}

#[test]
fn a_write_that_keeps_the_size_and_sets_the_time_back_is_not_overwritten() {
    let outcome = write_after(|path| {
        let modified = path.metadata().unwrap().modified().unwrap();
        fs::write(path, "new").unwrap();
        File::open(path).unwrap().set_modified(modified).unwrap();
    });
    assert_eq!(outcome, (Some("ERR_STALE".into()), "new".into()));
}

#[test]
fn a_chmod_that_changes_nothing_does_not_stand_in_the_way() {
    let outcome = write_after(|path| fs::set_permissions(path, path.metadata().unwrap().permissions()).unwrap());
    assert_eq!(outcome, (None, "ours".into()));
}

#[test]
fn nothing_is_written_through_a_link_that_has_taken_the_place_of_the_file_or_its_folder() {
    for level in 0..2 {
        let outcome = write_after(|path| {
            let moved = path.ancestors().nth(level).unwrap();
            fs::rename(moved, moved.with_file_name("elsewhere")).unwrap();
            symlink("elsewhere", moved).unwrap();
        });
        assert_eq!(outcome, (Some("ERR_STALE".into()), "old".into()));
    }
}

#[test]
fn a_lock_ends_though_a_child_shares_the_descriptor() {
    let (file, token) = (tempfile::NamedTempFile::new().unwrap(), CancelToken::default());
    let open = || File::open(file.path()).unwrap();
    let locked = PathLock::take(&[], &token).unwrap().lock_file(file.path(), || Ok(open()), &token).unwrap().unwrap();
    let _inherited = locked.try_clone().unwrap();
    assert!(LockedFile::within(Duration::ZERO, open(), file.path(), &token).is_err());
    drop(locked);
    assert!(LockedFile::within(Duration::ZERO, open(), file.path(), &token).unwrap().is_some());
}

#[test]
fn links_are_followed_to_the_file_that_the_system_would_write() {
    let mut written = 0;
    for seed in 0..300 {
        let (mut rng, folder) = (fastrand::Rng::with_seed(seed), tempfile::tempdir().unwrap());
        // Only one name of a path may be `..`, and it lies deeper than forty links can climb.
        let base = folder.path().join("d/".repeat(50));
        fs::create_dir_all(base.join("a/b")).unwrap();
        let mut any_path = || {
            let mut names = Vec::from_iter((0..rng.usize(1..3)).map(|_| ["a", "b", "x", "y"][rng.usize(..4)]));
            if rng.bool() {
                names.insert(rng.usize(..names.len()), "..");
            }
            PathBuf::from_iter(names)
        };
        for link in ["x", "y", "a/x", "a/b/y"] {
            symlink(any_path(), base.join(link)).unwrap();
        }
        for _ in 0..10 {
            let path = base.join(any_path());
            let real = follow_links(&path);
            if fs::write(&path, "").is_ok() {
                assert_eq!(real.unwrap(), path.canonicalize().unwrap(), "seed {seed}");
                written += 1;
            }
        }
    }
    assert!(written > 300);
}
