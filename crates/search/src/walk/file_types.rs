//! The names that `type` takes: ripgrep's, and what people call the same files.

use ignore::types::{FileTypeDef, Types, TypesBuilder};
use natives_base::{Error, Result};

const MAX_TYPES: usize = 1000;
const ALIASES: [(&str, &str); 12] = [
    ("bash", "sh"),
    ("c#", "csharp"),
    ("c++", "cpp"),
    ("dockerfile", "docker"),
    ("golang", "go"),
    ("javascript", "js"),
    ("makefile", "make"),
    ("rb", "ruby"),
    ("rs", "rust"),
    ("shell", "sh"),
    ("text", "txt"),
    ("yml", "yaml"),
];

/// `None` selects every file.
pub fn select(names: &[String]) -> Result<Option<Types>> {
    if names.iter().all(String::is_empty) {
        return Ok(None);
    }
    if names.len() > MAX_TYPES {
        return Err(Error::limit(format!("Too many types: the limit is {MAX_TYPES}")));
    }
    let invalid = |cause| Error::invalid(format!("Invalid type: {cause}"));
    let mut builder = TypesBuilder::new();
    let known = builder.add_defaults().definitions();
    let mut names: Vec<String> = names.iter().filter(|name| !name.is_empty()).map(|name| name.to_lowercase()).collect();
    names.sort();
    names.dedup();
    for typed in &names {
        let name = typed.trim_start_matches(['*', '.']);
        let name = ALIASES.iter().find(|(alias, _)| *alias == name).map_or(name, |(_, meant)| meant);
        if name != "all" && known.iter().all(|definition| definition.name() != name) {
            let glob = format!("*.{name}");
            if !known.iter().any(|definition| definition.globs().contains(&glob)) {
                return Err(unknown(name, &known));
            }
            builder.add("extension", &glob).map_err(invalid)?;
            builder.select("extension");
        } else {
            builder.select(name);
        }
    }
    builder.build().map(Some).map_err(invalid)
}

fn unknown(name: &str, known: &[FileTypeDef]) -> Error {
    let name: String = name.chars().take(40).collect();
    let mut nearest: Vec<&str> = known.iter().map(FileTypeDef::name).chain(ALIASES.map(|(alias, _)| alias)).collect();
    nearest.sort_by_cached_key(|known| strsim::osa_distance(&name, known));
    Error::invalid(format!(
        "Invalid type: {name:?} is unknown; the nearest are {}. For other files, use `glob`",
        nearest[..3].join(", ")
    ))
}
