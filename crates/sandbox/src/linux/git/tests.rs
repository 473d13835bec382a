//! Tests with the real git.

mod config;
mod items;
mod outside;
mod watches;

use std::{
    path::{Path, PathBuf},
    process::Command,
    sync::Arc,
    time::{Duration, Instant},
};

use tempfile::TempDir;

use super::{GitGuard, Watch, folders_outside};
use crate::{Refusal, linux::refusal_log::RefusalLog};

/// A folder that has the repository `project`, with one commit, and `library` to be a submodule or a remote.
struct Fixture {
    root: PathBuf,
    project: PathBuf,
    _temporary: TempDir,
}

impl Fixture {
    fn new() -> Self {
        let temporary = TempDir::new().unwrap();
        let root = temporary.path().canonicalize().unwrap();
        let fixture = Self { project: root.join("project"), root, _temporary: temporary };
        let settings =
            "[user]\nname=A\nemail=a@example.com\n[protocol \"file\"]\nallow=always\n[init]\ndefaultBranch=main";
        std::fs::write(fixture.root.join("settings"), settings).unwrap();
        std::fs::create_dir(&fixture.project).unwrap();
        fixture.run("git init -q; echo a > a; git add a; git commit -qm a; git clone -q --bare . ../library");
        fixture
    }

    /// Runs a script in the project, which must succeed.
    fn run(&self, script: &str) -> String {
        let mut command = Command::new("sh");
        command.args(["-ec", script]).current_dir(&self.project).env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
        let output = command.env("GIT_CONFIG_GLOBAL", self.root.join("settings")).output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    fn read(&self, path: impl AsRef<Path>) -> String {
        std::fs::read_to_string(self.project.join(path)).unwrap()
    }

    fn has(&self, path: &str) -> bool {
        self.project.join(path).symlink_metadata().is_ok()
    }

    fn path(&self, path: &str) -> String {
        self.project.join(path).to_str().unwrap().into()
    }

    fn guard(&self) -> Arc<GitGuard> {
        GitGuard::of(&self.project, &[])
    }

    fn guarded(&self, script: &str) -> Vec<Refusal> {
        let (watch, log) = watch(&self.guard(), &[]);
        self.run(script);
        drop(watch);
        log.all()
    }

    /// The targets of a script's refusals, relative to the project and sorted.
    fn refused(&self, script: &str) -> Vec<String> {
        let mut targets: Vec<_> = self.guarded(script).iter().map(|it| it.target.replace(&self.path(""), "")).collect();
        targets.sort();
        targets
    }
}

const NONE: [&str; 0] = [];

fn watch(guard: &Arc<GitGuard>, exempt: &[PathBuf]) -> (Watch, Arc<RefusalLog>) {
    let log = Arc::<RefusalLog>::default();
    (guard.watch(exempt.into(), log.clone()), log)
}

fn wait_until(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(20));
        std::thread::sleep(Duration::from_millis(1));
    }
}
