//! The ignore rules in force in one directory.

use std::{
    collections::HashMap,
    fs::File,
    io::{self, Read},
    sync::Arc,
};

use natives_base::Result;
use natives_fs::{Kind, fenced::unless_secret};
use parking_lot::Mutex;

use super::{ignore_file::IgnoreFile, listing::Listing, repository::Repository, tracked::Tracked};

pub const FILES: [&str; 2] = [".gitignore", ".ignore"];
/// The entries that `Rules::enter` looks for.
pub const SOURCES: [&str; 3] = [".git", FILES[0], FILES[1]];
const MAX_FILE_BYTES: u64 = 4 << 20;

/// One ignore file, on top of those with lower precedence.
struct Layer {
    matcher: IgnoreFile,
    /// The length of its directory's path, which its rules are relative to.
    offset: usize,
    below: Stack,
}

type Stack = Option<Arc<Layer>>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Kept,
    Ignored,
    /// An ignored folder that has tracked files.
    OnlyTracked,
}

#[derive(Clone, Default)]
pub struct Rules {
    git: Stack,
    /// `.ignore` files, which outrank git's rules and its index.
    plain: Stack,
    ignore_case: bool,
    tracked: Option<Arc<Tracked>>,
    /// The directory is inside one that git ignores.
    only_tracked: bool,
}

impl Rules {
    /// The rules inside the directory at `path`, which is absolute and ends in `/`. `read` gives one of its ignore files.
    /// A source that cannot be read goes to `failed`.
    pub fn enter(
        &self,
        path: &str,
        listing: &Listing,
        read: impl Fn(&str) -> io::Result<Arc<Vec<u8>>>,
        cache: Option<&RuleCache>,
        failed: &mut dyn FnMut(&str, io::Error),
    ) -> Result<Self> {
        let mut rules = self.clone();
        let mut add = |layers: &mut Stack, name: &str, source: io::Result<Arc<Vec<u8>>>, ignore_case| {
            let Ok(source) = source.map_err(|cause| failed(name, cause)) else { return Result::Ok(()) };
            let parse = || {
                let matcher = IgnoreFile::parse(&source, ignore_case, &[path, name].concat())?;
                let below = layers.clone();
                Ok(if matcher.is_empty() {
                    below
                } else {
                    Some(Arc::new(Layer { matcher, offset: path.len(), below }))
                })
            };
            *layers = match cache {
                Some(cache) => cache.get_or_add((address(layers), path.len(), ignore_case, source.clone()), parse)?,
                None => parse()?,
            };
            Ok(())
        };
        if listing.kind_of(".git").is_some() {
            // A repository inside another answers to its own rules alone.
            let Repository { exclude_files, ignore_case, tracked } = Repository::at(path);
            rules = Self { git: None, ignore_case, tracked, only_tracked: false, ..rules };
            for file in exclude_files.iter().filter(|file| file.is_file()) {
                add(
                    &mut rules.git,
                    ".git",
                    read_source(File::open(file).and_then(unless_secret)).map(Arc::new),
                    ignore_case,
                )?;
            }
        }
        // Like git, this does not follow a link in place of an ignore file.
        for (name, layers) in FILES.into_iter().zip([&mut rules.git, &mut rules.plain]) {
            if listing.kind_of(name) == Some(Kind::File) {
                add(layers, name, read(name), rules.ignore_case)?;
            }
        }
        Ok(rules)
    }

    /// What a subfolder inherits.
    pub fn below(&self, only_tracked: bool) -> Self {
        Self { only_tracked, ..self.clone() }
    }

    /// Rules from one `RuleCache` are the same if their sources are.
    pub fn is_same(&self, other: &Self) -> bool {
        let identity =
            |rules: &Self| (address(&rules.git), address(&rules.plain), address(&rules.tracked), rules.only_tracked);
        identity(self) == identity(other)
    }

    /// `path` is absolute, and directly inside the directory that these rules are for.
    pub fn verdict(&self, path: &str, is_dir: bool) -> Verdict {
        let ignores = |top: &Stack| {
            let mut layers = std::iter::successors(top.as_deref(), |layer| layer.below.as_deref());
            layers.find_map(|layer| layer.matcher.ignores(&path[layer.offset..], is_dir))
        };
        match ignores(&self.plain) {
            Some(true) => Verdict::Ignored,
            Some(false) => Verdict::Kept,
            None if !self.only_tracked && ignores(&self.git) != Some(true) => Verdict::Kept,
            None if !self.tracked.as_ref().is_some_and(|tracked| tracked.includes(path, is_dir)) => Verdict::Ignored,
            None if is_dir => Verdict::OnlyTracked,
            None => Verdict::Kept,
        }
    }
}

/// Compiled ignore files, by their text and all that is below them.
#[derive(Default)]
pub struct RuleCache(Mutex<HashMap<CacheKey, Stack>>);

/// The stack below (which the entry keeps alive), the offset, whether case is ignored, and the text.
type CacheKey = (usize, usize, bool, Arc<Vec<u8>>);

impl RuleCache {
    const MAX_ENTRIES: usize = 8192;

    fn get_or_add(&self, key: CacheKey, parse: impl FnOnce() -> Result<Stack>) -> Result<Stack> {
        if let Some(known) = self.0.lock().get(&key) {
            return Ok(known.clone());
        }
        let stacked = parse()?;
        let mut entries = self.0.lock();
        if entries.len() >= Self::MAX_ENTRIES {
            entries.clear();
        }
        Ok(entries.entry(key).or_insert(stacked).clone())
    }
}

fn address<T>(shared: &Option<Arc<T>>) -> usize {
    shared.as_ref().map_or(0, |shared| Arc::as_ptr(shared).addr())
}

pub fn read_source(file: io::Result<impl Read>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(1024);
    if file?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE_BYTES {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    Ok(bytes)
}
