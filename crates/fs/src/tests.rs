//! The rules that hold in a moment which no test from JavaScript can hit.

use std::{
    fs::{self, File},
    os::unix::fs::symlink,
    path::PathBuf,
    time::Duration,
};

use natives_base::CancelToken;

use super::{
    LockedFile, Snapshot, Stamp, follow_links,
    transaction::{self, Write},
};

#[test]
fn a_write_that_keeps_the_size_and_sets_the_time_back_is_not_overwritten() {
    let (folder, token) = (tempfile::tempdir().unwrap(), CancelToken::default());
    let path = &folder.path().join("file");
    fs::write(path, "old").unwrap();
    let (old, modified) = (Snapshot::take(path, &token).unwrap().unwrap(), path.metadata().unwrap().modified());
    std::thread::sleep(old.stamp.racy_for());
    fs::write(path, "new").unwrap();
    File::open(path).unwrap().set_modified(modified.unwrap()).unwrap();

    assert!(!Stamp::at(path).unwrap().is_same(&old.stamp));
    let write = Write { path, bytes: b"ours", old: Some(&old), like: Some(&old), executable: None };
    assert_eq!(transaction::commit(&[write], &[], &token).unwrap_err().code, "ERR_STALE");
    assert_eq!((fs::read_to_string(path).unwrap(), folder.path().read_dir().unwrap().count()), ("new".into(), 1));
}

#[test]
fn a_link_that_takes_the_place_of_the_file_is_not_overwritten() {
    let (folder, token) = (tempfile::tempdir().unwrap(), CancelToken::default());
    let path = &folder.path().join("file");
    fs::write(folder.path().join("elsewhere"), "old").unwrap();
    symlink("elsewhere", path).unwrap();
    let old = Snapshot::take(path, &token).unwrap();
    let write = Write { path, bytes: b"ours", old: old.as_ref(), like: old.as_ref(), executable: None };
    assert_eq!(transaction::commit(&[write], &[], &token).unwrap_err().code, "ERR_STALE");
}

#[test]
fn a_lock_ends_though_a_child_shares_the_descriptor() {
    let (file, token) = (tempfile::NamedTempFile::new().unwrap(), CancelToken::default());
    let open = || File::open(file.path()).unwrap();
    let locked = LockedFile::for_change(open(), file.path(), &token).unwrap().unwrap();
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
