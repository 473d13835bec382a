//! Whether single files are ignored, without a walk.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use natives_base::Result;
use natives_fs::with_slashes;

use super::{
    Rules, Scope, Verdict,
    folder::{rules_above, rules_inside},
};

pub struct IgnoreCheck<'a> {
    scope: &'a Scope,
    /// The rules in each folder so far. `None` is one that is ignored.
    folders: HashMap<PathBuf, Option<Rules>>,
}

impl<'a> IgnoreCheck<'a> {
    /// The path of `scope` is real.
    pub fn new(scope: &'a Scope) -> Self {
        Self { scope, folders: HashMap::new() }
    }

    /// `file` is real, and need not exist. Outside the scope, the rules are those of a walk of its own folder.
    pub fn is_ignored(&mut self, file: &Path) -> Result<bool> {
        let rules = self.rules_in(file.parent().unwrap_or(file))?;
        Ok(rules.is_none_or(|rules| rules.verdict(&with_slashes(file), false) == Verdict::Ignored))
    }

    fn rules_in(&mut self, folder: &Path) -> Result<Option<Rules>> {
        if let Some(known) = self.folders.get(folder) {
            return Ok(known.clone());
        }
        let inherited = match folder.parent().filter(|parent| parent.starts_with(&self.scope.path)) {
            None => Some(rules_above(folder, self.scope, None)?),
            Some(parent) => self.rules_in(parent)?.and_then(|rules| {
                let verdict = rules.verdict(&with_slashes(folder), true);
                (verdict != Verdict::Ignored).then(|| rules.below(verdict == Verdict::OnlyTracked))
            }),
        };
        let rules = inherited.map(|rules| rules_inside(rules, folder, None)).transpose()?;
        self.folders.insert(folder.into(), rules.clone());
        Ok(rules)
    }
}
