//! The entries of a config that make git run no program. Whatever is not listed is guarded.

use super::config::Entry;

/// Keys of sections with no subsection, which may have any value.
const PLAIN: &[(&str, &str)] = &[
    ("apply", "ignorewhitespace whitespace"),
    ("author", "email name"),
    ("blame", "ignorerevsfile"),
    ("checkout", "defaultremote guess workers"),
    ("commit", "cleanup gpgsign status verbose"),
    ("committer", "email name"),
    ("core", "abbrev autocrlf bare checkstat commentchar commitgraph compression eol filemode fscache ignorecase"),
    ("core", "logallrefupdates longpaths multipackindex precomposeunicode preloadindex quotepath safecrlf"),
    ("core", "repositoryformatversion sharedrepository sparsecheckout sparsecheckoutcone splitindex symlinks"),
    ("core", "excludesfile trustctime untrackedcache whitespace"),
    ("diff", "algorithm colormoved context indentheuristic mnemonicprefix noprefix renamelimit renames"),
    ("extensions", "objectformat relativeworktrees worktreeconfig"),
    ("feature", "manyfiles"),
    ("fetch", "parallel prune prunetags writecommitgraph"),
    ("gc", "auto autodetach autopacklimit writecommitgraph"),
    ("http", "lowspeedlimit lowspeedtime postbuffer version"),
    ("i18n", "commitencoding logoutputencoding"),
    ("index", "skiphash sparse threads version"),
    ("init", "defaultbranch"),
    ("lfs", "repositoryformatversion"),
    ("log", "abbrevcommit date decorate follow"),
    ("maintenance", "auto"),
    ("merge", "autostash conflictstyle ff log renamelimit renames stat"),
    ("pack", "threads windowmemory"),
    ("pull", "ff rebase"),
    ("push", "autosetupremote default followtags"),
    ("rebase", "autosquash autostash updaterefs"),
    ("receive", "denynonfastforwards"),
    ("rerere", "autoupdate enabled"),
    ("status", "branch relativepaths short showstash showuntrackedfiles"),
    ("submodule", "active fetchjobs"),
    ("tag", "gpgsign sort"),
    ("worktree", "guessremote userelativepaths"),
];

const OF_REMOTES: &str = "gh-resolved mirror partialclonefilter promisor prune prunetags skipfetchall tagopt";

/// For any other, git runs `git-remote-<scheme>`.
const SCHEMES: &str = "file git git+ssh http https ssh ssh+git";

pub fn is_harmless(entry: &Entry, is_inside: &dyn Fn(&[u8]) -> bool) -> bool {
    let value = entry.value.as_deref().unwrap_or_default();
    // The name of a remote or a branch ends up among the arguments of git's own commands.
    if entry.subsection.as_ref().is_some_and(|name| name.starts_with(b"-")) {
        return false;
    }
    match (entry.section.as_str(), entry.subsection.is_some(), entry.key.as_str()) {
        ("branch", _, "remote" | "pushremote")
        | ("remote", true, "url" | "pushurl")
        | ("remote", false, "pushdefault")
        | ("submodule", true, "url")
        | ("extensions", false, "partialclone") => is_plain_address(value),
        // It can name a strategy, which is a program.
        ("branch", _, "mergeoptions") => false,
        ("branch", true, "merge") | ("remote", true, "fetch" | "push") | ("submodule", true, "branch") => {
            !value.starts_with(b"-")
        }
        ("advice" | "branch" | "color" | "user", ..) => true,
        ("remote", true, key) => is_among(key.as_bytes(), OF_REMOTES),
        ("submodule", true, "update") => is_among(value, "checkout merge none rebase"),
        ("submodule", true, key) => is_among(key.as_bytes(), "active fetchrecursesubmodules ignore shallow"),
        ("gitflow", true, _) => entry.subsection.as_ref().is_some_and(|name| is_among(name, "branch prefix")),
        ("lfs", true, key) => is_among(key.as_bytes(), "access locksverify"),
        ("extensions", false, "refstorage") => is_among(value, "files reftable"),
        ("core", false, "worktree") => is_inside(value),
        (section, false, key) => PLAIN.iter().any(|(name, keys)| *name == section && is_among(key.as_bytes(), keys)),
        _ => false,
    }
}

fn is_among(word: &[u8], words: &str) -> bool {
    words.split(' ').any(|known| known.as_bytes() == word)
}

fn is_plain_address(address: &[u8]) -> bool {
    let find = |part: &[u8]| memchr::memmem::find(address, part);
    let rest = match find(b"://") {
        Some(at) if is_among(&address[..at], SCHEMES) => &address[at + 3..],
        Some(_) => return false,
        None => address,
    };
    !rest.starts_with(b"-") && find(b"::").is_none() && !address.iter().any(u8::is_ascii_control)
}
