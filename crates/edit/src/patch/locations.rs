//! Where the paths of a patch lead.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    path::{Path, PathBuf},
};

use natives_base::{CancelToken, Error, Result};
use natives_fs::{Location, Root, check_spelling, folded, is_in_git, joined};
use serde::Serialize;

use super::{FilePatch, Operation, parse};

/// By the names that the caller has given. A failure counts only if the patch turns out to need the path.
pub type Locations<'a> = BTreeMap<&'a str, Result<Located>>;

/// A path of the patch, known to stay inside the root.
pub struct Located {
    /// Relative to the root, with `/`.
    pub name: String,
    /// With every link followed.
    pub real: PathBuf,
    /// Where the symbolic link is, if the path ends in one.
    pub link: Option<PathBuf>,
    /// It finds a file only as the disk ignores letter case, and the patch removes that one. So it counts as free.
    pub is_respelled: bool,
}

/// A path that a patch may change.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PatchTarget {
    /// Real, unless `is_exact`.
    path: String,
    /// The name itself is meant: a link that the patch deletes, or a file's name in a new letter case.
    is_exact: bool,
    /// The patch deletes the file without listing its lines.
    is_deleted_unseen: bool,
}

/// It reads no file. A path that `apply` would refuse is left out.
pub fn targets(patch: &str, cwd: &Path, token: &CancelToken) -> Result<Vec<PatchTarget>> {
    let files = parse(patch, token)?;
    let locations = locate_all(&Root::existing(cwd)?, &files, [], token)?;
    let mut targets: BTreeMap<_, PatchTarget> = BTreeMap::new();
    for FilePatch { operation, .. } in &files {
        for Located { real, link, is_respelled, .. } in
            names(operation).into_iter().flat_map(|name| &locations[&**name])
        {
            let link = link.as_ref().filter(|_| matches!(operation, Operation::Delete { .. }));
            let path = link.unwrap_or(real);
            let target = targets.entry(path).or_default();
            target.path = path.to_string_lossy().into();
            target.is_exact |= link.is_some() || *is_respelled;
            target.is_deleted_unseen |= link.is_none() && matches!(operation, Operation::Delete { verify: false, .. });
        }
    }
    Ok(targets.into_values().collect())
}

pub fn names(operation: &Operation) -> Vec<&String> {
    match operation {
        Operation::Add(path) | Operation::Delete { path, .. } => vec![path],
        Operation::Modify(candidates) | Operation::Fill(candidates) => candidates.iter().collect(),
        Operation::Rename { from, to } | Operation::Copy { from, to } => vec![from, to],
    }
}

pub fn locate_all<'a>(
    root: &Root,
    files: &'a [FilePatch],
    others: impl IntoIterator<Item = &'a String>,
    token: &CancelToken,
) -> Result<Locations<'a>> {
    let mut locations = Locations::new();
    for name in files.iter().flat_map(|file| names(&file.operation)).chain(others) {
        token.heartbeat()?;
        locations.insert(name, locate(root, name));
    }
    let mut twins: HashMap<_, Vec<_>> = HashMap::new();
    for location in locations.values_mut() {
        if let Ok(Located { name, link: None, .. }) = location {
            twins.entry(folded(name)).or_default().push(location);
        }
    }
    let (mut removed, mut created) = (HashSet::new(), HashSet::new());
    for FilePatch { operation, .. } in files {
        let name = |given: &String| root.name_as_spelled(given.as_ref());
        if let Operation::Delete { path: from, .. } | Operation::Rename { from, .. } = operation {
            removed.extend(name(from));
        }
        if let Operation::Add(to) | Operation::Rename { to, .. } | Operation::Copy { to, .. } = operation {
            created.extend(name(to));
        } else if let Operation::Fill(candidates) = operation {
            created.extend(candidates.iter().flat_map(name));
        }
    }
    for twins in twins.values_mut().filter(|twins| twins.len() > 1) {
        token.heartbeat()?;
        sort_out(twins, &removed, &created);
    }
    Ok(locations)
}

/// Names that differ only in letter case are one file where the disk ignores that, unless one takes over from the other.
fn sort_out(twins: &mut [&mut Result<Located>], removed: &HashSet<String>, created: &HashSet<String>) {
    let old_names: HashMap<_, _> = (twins.iter().flat_map(|twin| twin.as_ref()))
        .filter_map(|old| Some((old.real.clone(), removed.get(&old.name)?)))
        .collect();
    for twin in twins {
        let Ok(new) = twin.as_mut() else { continue };
        let takes_over = created.contains(&new.name) && !removed.contains(&new.name);
        let Some(old_name) = old_names.get(&new.real).filter(|_| takes_over).map(Path::new) else { continue };
        let name = Path::new(&new.name);
        if old_name.parent() != name.parent() {
            let problem = format!("This disk ignores letter case, so {} is {}", new.name, old_name.display());
            **twin =
                Err(Error::new("EEXIST", format!("{problem}. A patch cannot rename a folder: use `git mv` or `mv`")));
        } else if let Some(file_name) = name.file_name().filter(|spelled| Some(*spelled) != new.real.file_name()) {
            (new.real, new.is_respelled) = (new.real.with_file_name(file_name), true);
        }
    }
}

pub fn locate(root: &Root, given: &str) -> Result<Located> {
    let refused = |what: &str| Error::new("ERR_OUTSIDE_ROOT", format!("The path {given:?} {what}"));
    let confined = |name: Option<String>| match name {
        None => Err(refused(&format!("leads out of {}", root.display()))),
        Some(name) if is_in_git(&name) => Err(refused("leads into .git")),
        Some(name) => Ok(name),
    };
    if given.contains('\0') {
        return Err(Error::new("ERR_INVALID_PATCH", format!("The patch's path {given:?} has a NUL character")));
    }
    let name = confined(root.name_as_spelled(given.as_ref()))?;
    let path = joined(root, format!("./{name}").as_ref());
    if given.ends_with('/') || name.is_empty() {
        return Err(Error::new("EISDIR", format!("The patch's path {} names a folder, not a file", path.display())));
    }
    check_spelling(&path)?;
    let location = Location::of(&path, root)?;
    location.places().try_for_each(|place| confined(root.name_of(place)).map(drop))?;
    Ok(Located { name, real: location.real, link: location.link, is_respelled: false })
}
