use super::*;

#[test]
fn what_names_a_program_is_put_back() {
    let fixture = Fixture::new();
    fixture.run(r"printf '[core]\npager = less # mine\n[user]\nname = a\nname = a\\\\\n' >> .git/config");
    let before = fixture.read(".git/config");
    let entries = [
        "core.pager x",
        "core.fsmonitor x",
        "core.hooksPath x",
        "core.worktree ..",
        "alias.a '!x'",
        "include.path ../a",
        "unknown.key x",
        "remote.a.url 'ext::x'",
        "remote.a.url helper://x",
        "remote.a.url ssh://-oProxyCommand=x",
        "remote.a.uploadpack x",
        "branch.main.remote ext::x",
        "branch.main.mergeoptions '-s x'",
        "submodule.a.url -x",
        "submodule.a.update '!x'",
    ];
    let texts = [
        r"[CORE]\r\nPager = x\r\n",
        r"[user] [core] editor = x",
        r"[remote.a]\nurl = e\042xt:\042:x",
        r"[user]\nname = a\\\\\n[core]\neditor = x",
        r"[user]\nname = a # \\\n[core]\neditor = x",
        r"[user]\n; \\\n[core]\neditor = x",
        r"[user]\nname = a\r[core]editor = x",
        r"[broken",
    ];
    let others = ["ln -sf ../a .git/config", "mkfifo f; mv f .git/config", "echo '[core]pager=x' > .git/config"];
    let scripts = entries.iter().map(|entry| format!("git config -- {entry}"));
    let scripts = scripts.chain(texts.iter().map(|text| format!("printf '{text}' >> .git/config")));
    for script in scripts.chain(others.map(String::from)) {
        let [refusal] = &fixture.guarded(&script)[..] else { panic!("{script}") };
        assert_eq!(refusal.grant.as_ref().unwrap().writable, [fixture.path(".git/config")]);
        assert_eq!(fixture.read(".git/config"), before, "{script}");
    }
}

#[test]
fn harmless_entries_outlive_a_refusal() {
    let fixture = Fixture::new();
    fixture.run(r#"printf '[alias]\n a = "!b \\\n  c" # d\n[x "y\\"z"]\n flag\n' >> .git/config"#);
    let list = || fixture.run("git config --local --list | grep -v ^user | sort");
    let before = list();
    for round in 0..30 {
        assert_eq!(fixture.refused(&format!("git config core.pager x; git config user.name {round}")), [".git/config"]);
        assert_eq!(fixture.run("git config user.name").trim(), round.to_string());
        assert_eq!(list(), before);
    }
}

#[test]
fn a_mark_and_windows_line_ends_are_understood() {
    let fixture = Fixture::new();
    fixture.run(r"printf '\357\273\277[Core]\r\n\tPager = less\r\n' > .git/config");
    assert_eq!(fixture.refused("git config user.name B; git config core.pager less"), NONE);
}

#[test]
fn a_stale_lock_does_not_protect_a_change() {
    let fixture = Fixture::new();
    assert_eq!(fixture.refused("touch .git/config.lock; echo '[core]pager=x' >> .git/config"), [".git/config"]);
    assert!(!fixture.read(".git/config").contains("pager"));
}
