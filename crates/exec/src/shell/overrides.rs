//! The `cwd` and `env` of one run.

use std::path::{Path, PathBuf};

use super::{
    driver,
    quoting::Assignments,
    state::{Saved, nearest_directory},
};
use crate::process::EnvironmentChanges;

pub struct Overrides<'a> {
    /// Absolute.
    pub cwd: Option<PathBuf>,
    pub env: &'a EnvironmentChanges,
}

impl Overrides<'_> {
    pub fn is_empty(&self) -> bool {
        self.cwd.is_none() && self.env.is_empty()
    }

    fn assignments(&self) -> Option<Assignments> {
        let value = |value: &Option<String>| value.as_ref().map(|value| format!("={value}")).unwrap_or_default();
        (!self.is_empty()).then(|| {
            Assignments::default()
                .set("directory", self.cwd.as_deref().unwrap_or(Path::new("")).as_os_str().as_encoded_bytes())
                .set("count", self.env.len().to_string())
                .set_all("names", self.env.keys())
                .set_all("values", self.env.values().map(value))
        })
    }

    /// `on_entry` runs in the directory, before the variables are set.
    pub fn apply_script(&self, on_entry: &str) -> String {
        match self.assignments() {
            Some(assignments) => {
                assignments.followed_by(&[&driver::ENTER_DIRECTORY, on_entry, &driver::APPLY_OVERRIDES].join("\n"))
            }
            None => format!("{on_entry}\n"),
        }
    }

    /// Goes back to `earlier`, the state in `directory` before the run.
    pub fn revert_script(&self, earlier: &Saved, directory: &Path) -> String {
        let Some(assignments) = self.assignments() else { return String::new() };
        let declarations = earlier.declarations();
        let declaration = |name: &str| declarations.get(name).copied().unwrap_or_default();
        assignments
            .set("earlier_directory", nearest_directory(directory).as_os_str().as_encoded_bytes())
            .set("earlier_oldpwd", declaration("OLDPWD"))
            .set_all("declarations", self.env.keys().map(|name| declaration(name)))
            .followed_by(&driver::REVERT_OVERRIDES)
    }
}
