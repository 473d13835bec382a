//! The ignore rules in force in one directory.

use std::{
    borrow::Cow,
    collections::HashMap,
    fs::File,
    io::{self, Read},
    path::Path,
    sync::Arc,
};

use ignore::{
    Match,
    gitignore::{Gitignore, GitignoreBuilder},
};

use parking_lot::Mutex;

use super::{
    listing::{Kind, Listing},
    repository::Repository,
};

pub const FILES: [&str; 2] = [".gitignore", ".ignore"];
/// The entries that `Rules::enter` looks for.
pub const SOURCES: [&str; 3] = [".git", FILES[0], FILES[1]];
const LARGEST_FILE_BYTES: u64 = 4 << 20;

/// One ignore file, on top of those with lower precedence.
struct Layer {
    matcher: Gitignore,
    /// The length of its directory's path, which its rules are relative to.
    offset: usize,
    below: Stack,
}

type Stack = Option<Arc<Layer>>;

#[derive(Clone, Default)]
pub struct Rules {
    git: Stack,
    /// `.ignore` files, which outrank git's rules.
    plain: Stack,
    ignore_case: bool,
}

impl Rules {
    /// The rules inside the directory at `path`, which is absolute and ends in `/`. `read` gives one of its ignore files.
    /// A source that cannot be used goes to `failed`.
    pub fn enter<'a>(
        &self,
        path: &str,
        listing: &Listing,
        read: impl Fn(&str) -> io::Result<Cow<'a, [u8]>>,
        memo: Option<&Memo>,
        failed: &mut dyn FnMut(&str, io::Error),
    ) -> Self {
        let mut rules = self.clone();
        let mut stack = |below: Stack, name: &str, source: io::Result<Cow<[u8]>>, ignore_case| {
            let stacked = source.and_then(|source| match memo {
                Some(memo) => memo.stack(&below, path.len(), &source, ignore_case),
                None => stack(&below, path.len(), &source, ignore_case),
            });
            stacked.map_err(|cause| failed(name, cause)).unwrap_or(below)
        };
        if listing.kind_of(".git").is_some() {
            // A repository inside another answers to its own rules alone.
            let repository = Repository::at(Path::new(path));
            (rules.git, rules.ignore_case) = (None, repository.ignore_case);
            for file in repository.exclude_files.iter().filter(|file| file.is_file()) {
                rules.git = stack(rules.git, ".git", read_source(File::open(file)).map(Cow::Owned), rules.ignore_case);
            }
        }
        // Like git, this does not follow a link in place of an ignore file.
        for (name, layers) in FILES.into_iter().zip([&mut rules.git, &mut rules.plain]) {
            if listing.kind_of(name) == Some(Kind::File) {
                *layers = stack(layers.take(), name, read(name), rules.ignore_case);
            }
        }
        rules
    }

    /// Rules from one `Memo` are the same if their sources are.
    pub fn is_same(&self, other: &Self) -> bool {
        (address(&self.git), address(&self.plain)) == (address(&other.git), address(&other.plain))
            && self.ignore_case == other.ignore_case
    }

    /// `path` is absolute, and directly inside the directory that these rules are for.
    pub fn ignores(&self, path: &str, is_dir: bool) -> bool {
        for mut stack in [&self.plain, &self.git] {
            while let Some(layer) = stack {
                match layer.matcher.matched(&path[layer.offset..], is_dir) {
                    Match::None => stack = &layer.below,
                    verdict => return verdict.is_ignore(),
                }
            }
        }
        false
    }
}

/// Compiled ignore files, by their text and all that is below them.
#[derive(Default)]
pub struct Memo(Mutex<HashMap<MemoKey, Stack>>);

/// The stack below (which the entry keeps alive), the offset, whether case is ignored, and the text.
type MemoKey = (usize, usize, bool, Vec<u8>);

impl Memo {
    const MOST_ENTRIES: usize = 8192;

    fn stack(&self, below: &Stack, offset: usize, source: &[u8], ignore_case: bool) -> io::Result<Stack> {
        let key = (address(below), offset, ignore_case, source.to_vec());
        if let Some(known) = self.0.lock().get(&key) {
            return Ok(known.clone());
        }
        let stacked = stack(below, offset, source, ignore_case)?;
        let mut entries = self.0.lock();
        if entries.len() >= Self::MOST_ENTRIES {
            entries.clear();
        }
        Ok(entries.entry(key).or_insert(stacked).clone())
    }
}

fn address(stack: &Stack) -> usize {
    stack.as_ref().map_or(0, |layer| Arc::as_ptr(layer).addr())
}

pub fn read_source(file: io::Result<impl Read>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(1024);
    if file?.take(LARGEST_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > LARGEST_FILE_BYTES {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    Ok(bytes)
}

fn stack(below: &Stack, offset: usize, source: &[u8], ignore_case: bool) -> io::Result<Stack> {
    let mut builder = GitignoreBuilder::new(".");
    builder.allow_unclosed_class(false).case_insensitive(ignore_case).map_err(io::Error::other)?;
    for line in encoding_rs::UTF_8.decode(source).0.lines() {
        // To git, a malformed rule matches nothing.
        let _ = builder.add_line(None, &in_globset_syntax(line));
    }
    let matcher = builder.build().map_err(io::Error::other)?;
    Ok(if matcher.is_empty() { below.clone() } else { Some(Arc::new(Layer { matcher, offset, below: below.clone() })) })
}

/// Braces are plain characters to git, and it knows POSIX classes.
fn in_globset_syntax(rule: &str) -> String {
    const CLASSES: [(&str, &str); 8] = [
        ("[:alnum:]", "a-zA-Z0-9"),
        ("[:alpha:]", "a-zA-Z"),
        ("[:blank:]", " \t"),
        ("[:digit:]", "0-9"),
        ("[:lower:]", "a-z"),
        ("[:space:]", " \t\n\r"),
        ("[:upper:]", "A-Z"),
        ("[:xdigit:]", "0-9a-fA-F"),
    ];
    let (mut out, mut rest, mut in_class) = (String::new(), rule, false);
    while let Some(character) = rest.chars().next() {
        if let Some((name, members)) = CLASSES.iter().find(|(name, _)| in_class && rest.starts_with(name)) {
            out.push_str(members);
            rest = &rest[name.len()..];
            continue;
        }
        let mut length = character.len_utf8();
        match character {
            '\\' => length += rest[1..].chars().next().map_or(0, char::len_utf8),
            '[' => in_class = true,
            ']' => in_class = false,
            '{' | '}' if !in_class => out.push('\\'),
            _ => {}
        }
        out.push_str(&rest[..length]);
        rest = &rest[length..];
    }
    out
}
