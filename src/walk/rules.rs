//! The ignore rules in force in one directory.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
    sync::Arc,
};

use ignore::{
    Match,
    gitignore::{Gitignore, GitignoreBuilder},
};

use super::{
    listing::{Kind, Listing},
    repository::Repository,
    sys::Dir,
};

/// The entries that `Rules::enter` looks for.
pub const SOURCES: [&str; 3] = [".git", ".gitignore", ".ignore"];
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
    /// The rules inside `dir`, whose absolute `path` ends in `/`. A source that cannot be used goes to `failed`.
    pub fn enter(&self, dir: &Dir, path: &str, listing: &Listing, failed: &mut dyn FnMut(&str, io::Error)) -> Self {
        let mut rules = self.clone();
        let mut stack = |below: Stack, name: &str, matcher: io::Result<Gitignore>| {
            match matcher {
                Ok(matcher) if !matcher.is_empty() => {
                    return Some(Arc::new(Layer { matcher, offset: path.len(), below }));
                }
                Ok(_) => {}
                Err(cause) => failed(name, cause),
            }
            below
        };
        if listing.kind_of(".git").is_some() {
            // A repository inside another answers to its own rules alone.
            let repository = Repository::at(Path::new(path));
            (rules.git, rules.ignore_case) = (None, repository.ignore_case);
            for file in repository.exclude_files.iter().filter(|file| file.is_file()) {
                rules.git = stack(rules.git, ".git", parse(File::open(file), rules.ignore_case));
            }
        }
        // Like git, this does not follow a link in place of an ignore file.
        for (name, layers) in [(".gitignore", &mut rules.git), (".ignore", &mut rules.plain)] {
            if listing.kind_of(name) == Some(Kind::File) {
                *layers = stack(layers.take(), name, parse(dir.open_file(name), rules.ignore_case));
            }
        }
        rules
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

fn parse(file: io::Result<impl Read>, ignore_case: bool) -> io::Result<Gitignore> {
    let mut bytes = Vec::with_capacity(4096);
    if file?.take(LARGEST_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > LARGEST_FILE_BYTES {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    let mut builder = GitignoreBuilder::new(".");
    builder.allow_unclosed_class(false).case_insensitive(ignore_case).map_err(io::Error::other)?;
    for line in encoding_rs::UTF_8.decode(&bytes).0.lines() {
        // To git, a malformed rule matches nothing.
        let _ = builder.add_line(None, &in_globset_syntax(line));
    }
    builder.build().map_err(io::Error::other)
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
