//! Turns a scope into the directories to start from and the patterns to follow below each.

use std::path::{Path, PathBuf};

use ignore::types::Types;
use natives_base::{CancelToken, Error, Result};

use super::{
    MAX_DEPTH, Scope, file_types,
    glob_syntax::{escape, listed},
    globs::{self, Glob},
    names::composed,
    rebase::{self, Rebase},
};

const MAX_GLOBS: usize = 10_000;
const MAX_WILDCARD_BYTES: usize = 4 << 20;
const MAX_DOTTED_NAMES: usize = 64;

pub struct GlobPattern {
    /// The names that the glob spells out, from its root down.
    pub literal: Vec<String>,
    /// Matches the path below `literal`. `None` selects the literal path itself.
    pub rest: Option<Glob>,
    /// The names in `rest` that spell out their leading dot, and so need no `hidden`.
    pub dotted: Vec<Glob>,
    /// The deepest level below the root at which it can match.
    pub max_depth: usize,
    pub dirs_only: bool,
}

pub struct Start {
    pub path: PathBuf,
    /// Indexes into `Plan::patterns`.
    pub patterns: Vec<usize>,
}

pub struct Plan<'a> {
    pub scope: &'a Scope,
    /// The real directory that result paths are relative to.
    pub base: PathBuf,
    /// In path order, and none inside another.
    pub roots: Vec<Start>,
    pub patterns: Vec<GlobPattern>,
    pub is_one_file: bool,
    /// Each with whether it applies to directories only.
    excludes: Vec<(Glob, bool)>,
    types: Option<Types>,
    rebase: Option<Rebase>,
    wildcard_bytes: usize,
}

/// A glob whose literal leading part has been resolved.
struct Located {
    start: PathBuf,
    rest: String,
    dirs_only: bool,
}

impl<'a> Plan<'a> {
    pub fn new(scope: &'a Scope, token: &CancelToken) -> Result<Self> {
        if scope.include.len() + scope.exclude.len() > MAX_GLOBS {
            return Err(Error::limit(format!("Too many globs: the limit is {MAX_GLOBS}")));
        }
        let failed = |cause| Error::io(format_args!("search {}", scope.path.display()), cause);
        let mut plan = Self {
            scope,
            base: dunce::canonicalize(&scope.path).map_err(failed)?,
            roots: Vec::new(),
            patterns: Vec::new(),
            is_one_file: false,
            excludes: Vec::new(),
            types: file_types::select(&scope.types)?,
            rebase: None,
            wildcard_bytes: 0,
        };
        if plan.base.is_dir() {
            plan.add_includes(token)?;
            plan.add_excludes(token)?;
        } else if let (true, Some(parent), Some(name)) = (scope.files_only, scope.path.parent(), scope.path.file_name())
        {
            // A file that is named is searched, whatever the filters say.
            plan.base = dunce::canonicalize(parent).map_err(failed)?;
            (plan.is_one_file, plan.types) = (true, None);
            let literal = vec![name.to_string_lossy().into_owned()];
            plan.patterns.push(GlobPattern { literal, rest: None, dotted: Vec::new(), max_depth: 1, dirs_only: false });
            plan.roots.push(Start { path: plan.base.clone(), patterns: vec![0] });
        } else {
            return Err(failed(std::io::ErrorKind::NotADirectory.into()));
        }
        let spelled = scope.path.parent().filter(|_| plan.is_one_file).unwrap_or(&scope.path);
        plan.rebase = scope.relative_to.as_deref().map(|to| Rebase::new(spelled, &plan.base, to)).transpose()?;
        Ok(plan)
    }

    /// `path` is relative to the base.
    pub fn for_result(&self, path: String) -> String {
        match &self.rebase {
            Some(rebase) => rebase.apply(&path),
            None => path,
        }
    }

    /// `path` is relative to the base.
    pub fn excludes(&self, path: &str, is_dir: bool) -> bool {
        self.excludes.iter().any(|(glob, dirs_only)| (is_dir || !dirs_only) && glob.is_match(path))
    }

    /// Whether a glob looks at more of a path than its last name.
    pub fn matches_whole_paths(&self) -> bool {
        !self.excludes.is_empty() || self.patterns.iter().flat_map(|pattern| &pattern.rest).any(Glob::needs_whole_path)
    }

    /// At `depth` below the root, by one of `patterns`.
    pub fn wants_every_file(&self, patterns: &[usize], depth: usize) -> bool {
        let takes_all = |pattern: &GlobPattern| {
            (pattern.literal.len() + 1..=pattern.max_depth).contains(&depth)
                && !pattern.dirs_only
                && pattern.rest.as_ref().is_some_and(Glob::matches_everything)
        };
        self.excludes.is_empty()
            && self.types.is_none()
            && patterns.iter().any(|index| takes_all(&self.patterns[*index]))
    }

    /// Whether it visits every regular file that is neither hidden nor ignored, at any depth, and nothing else.
    pub fn takes_whole_trees(&self) -> bool {
        let scope = self.scope;
        [&scope.include, &scope.exclude, &scope.types, &scope.dotted_prefixes].iter().all(|list| list.is_empty())
            && (scope.files_only, scope.follow_symlinks, scope.skip_node_modules) == (true, false, false)
            && scope.max_depth >= MAX_DEPTH
    }

    pub fn has_wanted_type(&self, name: &str) -> bool {
        self.types.as_ref().is_none_or(|types| types.matched(name, false).is_whitelist())
    }

    pub fn spells(&self, literal: &str, name: &str) -> bool {
        let lower = |text| str::chars(text).flat_map(char::to_lowercase);
        let (literal, name) = (composed(literal), composed(name));
        literal == name || (self.scope.ignore_case && lower(&literal).eq(lower(&name)))
    }

    /// A caller's glob, the globs that it lists, and the same as a plain path if there is one of that name.
    fn meanings(&self, glob: &str) -> Result<Vec<String>> {
        let exists = glob.contains(['{', '(', '[']) && self.base.join(glob).symlink_metadata().is_ok();
        let as_path = exists.then(|| escape(&natives_fs::with_slashes(Path::new(glob))));
        match globs::standardize(glob) {
            Ok(standard) if !exists || Glob::new(&standard, false).is_ok() => {
                let parts = listed(glob).into_iter().map(globs::standardize);
                [Some(standard), as_path].into_iter().flatten().map(Ok).chain(parts).collect()
            }
            Err(error) if !exists => Err(error),
            _ => Ok(as_path.into_iter().collect()),
        }
    }

    fn compile(&mut self, glob: &str) -> Result<Glob> {
        // A short glob costs as much as one of this length, and a list makes many out of one.
        self.wildcard_bytes += glob.len().max(128);
        if self.wildcard_bytes > MAX_WILDCARD_BYTES {
            return Err(Error::limit(format!("Too many globs: the limit is {MAX_WILDCARD_BYTES} bytes in all")));
        }
        Glob::new(glob, self.scope.ignore_case)
    }

    fn dotted_names(&mut self, rest: &str) -> Result<Vec<Glob>> {
        let is_dotted = |name: &&str| {
            name.starts_with('.') || (name.starts_with('{') && (name.contains("{.") || name.contains(",.")))
        };
        let names =
            rest.split('/').filter(|_| !self.scope.hidden).filter(is_dotted).take(MAX_DOTTED_NAMES).collect::<Vec<_>>();
        // A slash between braces leaves halves, which are no globs.
        let mut dotted: Vec<Glob> = names.into_iter().filter_map(|name| self.compile(name).ok()).collect();
        for prefix in self.scope.dotted_prefixes.iter().take(MAX_DOTTED_NAMES) {
            dotted.push(Glob::new(&format!("{}*", escape(prefix)), true)?);
        }
        Ok(dotted)
    }

    fn locate(&self, glob: &str) -> Located {
        let trimmed = glob.strip_suffix('/').filter(|trimmed| !trimmed.is_empty());
        let (literal, rest) = globs::split_literal(trimmed.unwrap_or(glob));
        let literal = Path::new(&literal);
        // An absolute glob may reach the base through the same symbolic links as `path`.
        let literal = literal.strip_prefix(&self.scope.path).unwrap_or(literal);
        Located { start: natives_fs::joined(&self.base, literal), rest: rest.to_owned(), dirs_only: trimmed.is_some() }
    }

    fn add_includes(&mut self, token: &CancelToken) -> Result<()> {
        let mut located = Vec::new();
        for typed in &self.scope.include {
            token.heartbeat()?;
            for glob in self.meanings(typed)? {
                let glob = if self.scope.files_only && glob.ends_with('/') { format!("{glob}**") } else { glob };
                let exact = self.locate(&glob);
                if exact.rest.split('/').any(|name| name == "..") {
                    return Err(Error::pattern("Invalid glob: `..` can only come before the first wildcard"));
                }
                if self.scope.files_only && exact.rest.is_empty() && exact.start.is_dir() {
                    located.push(self.locate(&format!("{glob}/**")));
                }
                let floats = !self.scope.anchored && is_bare_name(&glob);
                if floats {
                    located.push(self.locate(&format!("**/{glob}")));
                }
                // A plain name also spells out the entry directly in the base.
                if !floats || exact.rest.is_empty() {
                    located.push(exact);
                }
            }
        }
        if located.is_empty() {
            located.push(self.locate("**"));
        }

        let mut located: Vec<_> = located.into_iter().map(|glob| (self.home_of(&glob), glob)).collect();
        located.sort_by(|(a, _), (b, _)| a.cmp(b));
        for (home, glob) in located {
            token.heartbeat()?;
            let rest = (!glob.rest.is_empty()).then(|| self.compile(&glob.rest)).transpose()?;
            let dotted = self.dotted_names(&glob.rest)?;
            if !self.roots.last().is_some_and(|root| home.starts_with(&root.path)) {
                self.roots.push(Start { path: home.clone(), patterns: Vec::new() });
            }
            let root = self.roots.last_mut().expect("a root was just added");
            let root_depth = root.path.iter().count();
            let literal: Vec<_> =
                glob.start.iter().skip(root_depth).map(|name| name.to_string_lossy().into()).collect();
            let reach = match glob.rest.as_str() {
                "" => literal.len(),
                rest if rest.contains("**") => usize::MAX,
                rest => literal.len() + rest.split('/').count(),
            };
            let allowed = self.scope.max_depth.saturating_add(home.iter().count() - root_depth);
            root.patterns.push(self.patterns.len());
            self.patterns.push(GlobPattern {
                literal,
                rest,
                dotted,
                max_depth: reach.min(allowed),
                dirs_only: glob.dirs_only,
            });
        }
        Ok(())
    }

    /// Where a glob's walk starts. Inside the base that is the base, so that the ignore files on the way are read.
    fn home_of(&self, glob: &Located) -> PathBuf {
        match glob.start.parent() {
            _ if glob.start.starts_with(&self.base) => self.base.clone(),
            Some(parent) if glob.rest.is_empty() => parent.to_owned(),
            _ => glob.start.clone(),
        }
    }

    fn add_excludes(&mut self, token: &CancelToken) -> Result<()> {
        for typed in self.scope.exclude.iter().filter(|glob| !glob.is_empty()) {
            token.heartbeat()?;
            for glob in self.meanings(typed)? {
                let floating = format!("**/{glob}");
                let Located { start, rest, dirs_only } =
                    self.locate(if is_bare_name(&glob) { &floating } else { &glob });
                let parts = [escape(&self.relative(&start)), rest];
                let whole = parts.iter().filter(|part| !part.is_empty()).cloned().collect::<Vec<_>>().join("/");
                let compiled = self.compile(&whole)?;
                self.excludes.push((compiled, dirs_only));
            }
        }
        Ok(())
    }

    /// What result paths inside `dir` start with.
    pub fn prefix_of(&self, dir: &Path) -> String {
        if dir == self.base { String::new() } else { format!("{}/", self.relative(dir)) }
    }

    /// `path` relative to the base.
    pub fn relative(&self, path: &Path) -> String {
        rebase::relative(path, &self.base)
    }
}

fn is_bare_name(glob: &str) -> bool {
    !glob.trim_end_matches('/').contains('/') && !matches!(glob, "" | "." | ".." | "/")
}
