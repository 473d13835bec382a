//! The floor for files, for the tools. It is no public API.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use napi_derive::napi;
use natives_base::{Fence, check};
use natives_fs::{ABSENT, Location, Root, Stamp, Version, check_spelling, is_in_git, without_verbatim_prefix};

use crate::{
    call::Call,
    js,
    task::{self, Promise},
};

#[napi(object, object_from_js = false)]
pub struct ConfinedPath {
    pub real: String,
    /// Whether `real` is inside one of the folders.
    pub is_inside: bool,
    /// Whether the path is in `.git` as it is spelled, or leads there.
    pub is_in_git: bool,
    /// Why this system can have no file written under the path's spelling.
    pub misspelling: Option<String>,
}

#[napi(object, object_from_js = false)]
pub struct FileStamp {
    pub size: f64,
    /// Any later change gives another. Absent if there is no file, or its last change is too recent for that to be sure.
    pub fingerprint: Option<String>,
}

/// Keeps the calls that are given it away from secrets, and their changes in place. All its paths are real.
#[napi]
pub struct NativeFence(pub(crate) Arc<Fence>);

#[napi]
impl NativeFence {
    /// Changes stay inside `folders`, and those of an edit or a patch at `targets`. `open` is no secret, wherever it lies.
    #[napi(constructor)]
    pub fn new(secrets: Vec<String>, open: String, folders: Vec<String>, targets: Vec<String>) -> Self {
        let [secrets, folders, targets] =
            [secrets, folders, targets].map(|paths| paths.into_iter().map(PathBuf::from).collect());
        Self(Arc::new(Fence { secrets, open: open.into(), folders, targets }))
    }
}

fn for_node(real: &Path) -> String {
    without_verbatim_prefix(real).to_string_lossy().into()
}

/// It blocks, and so is for the options of a constructor.
#[napi(catch_unwind)]
pub fn follow_links(path: String) -> js::Result<String> {
    Ok(for_node(&natives_fs::follow_links(&check::path("path", &path)?)?))
}

/// `path` is absolute, and the folders are real.
#[napi(catch_unwind)]
pub fn confine_path(call: &Call, path: String, root: String, other_folders: Vec<String>) -> Promise<ConfinedPath> {
    task::blocking("confinePath", call.token(), move |_| {
        let (path, root) = (PathBuf::from(path), Root::from_real(root.into()));
        let location = Location::of(&path, &root)?;
        let holds = |folder: &Root| folder.name_of(&location.real).is_some();
        Ok(ConfinedPath {
            real: for_node(&location.real),
            is_inside: holds(&root) || other_folders.into_iter().any(|folder| holds(&Root::from_real(folder.into()))),
            is_in_git: location.places().chain([&*path]).any(|place| is_in_git(&root.name_or_path(place))),
            misspelling: check_spelling(&path).err().map(|error| error.message),
        })
    })
}

#[napi(catch_unwind)]
pub fn file_stamps(call: &Call, paths: Vec<String>) -> Promise<Vec<FileStamp>> {
    task::blocking("fileStamps", call.token(), move |token| {
        let describe = |stamp: Option<Stamp>| FileStamp {
            size: stamp.map_or(0.0, |stamp| stamp.size as f64),
            fingerprint: stamp.and_then(|stamp| stamp.fingerprint()).map(|fingerprint| fingerprint.to_string()),
        };
        paths.iter().map(|path| token.heartbeat().map(|()| describe(Stamp::at(path.as_ref()).ok()))).collect()
    })
}

/// The version of the file at each path, whatever it holds. A link counts as absent.
#[napi(catch_unwind)]
pub fn file_versions(call: &Call, paths: Vec<String>) -> Promise<Vec<String>> {
    task::blocking("fileVersions", call.token(), move |token| {
        let version = |path: &Path| {
            if path.is_symlink() { Ok(ABSENT.into()) } else { Version::at(path, token) }
        };
        paths.iter().map(|path| token.heartbeat().and_then(|()| version(path.as_ref()))).collect()
    })
}
