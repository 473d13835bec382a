//! Which files of a command's step may have secrets, so that their content is shown only on request.

use std::collections::HashSet;

use super::{generated::is_env_file, survey::Survey};
use crate::{
    manifest::{Hash, Item, hash_of},
    transitions::Transition,
};

/// The contents that a `.env` has had, and what later commands made of a copy. They stay secret once it has changed.
#[derive(Default)]
pub struct Secrets(HashSet<Hash>);

impl Secrets {
    pub fn mark(&mut self, found: &mut [Transition], before: &Survey, after: &Survey) {
        let mut ignored = HashSet::new();
        for survey in [before, after] {
            for (path, content) in survey.ignored.iter().filter_map(|path| Some((path, survey.manifest.content(path)?)))
            {
                if is_env_file(path) { &mut self.0 } else { &mut ignored }.insert(content.hash);
            }
        }
        let empty = hash_of(b"");
        let hashes = |transition: &Transition| {
            let hash = |side: Option<Item>| Some(side?.content()?.hash).filter(|hash| *hash != empty);
            [hash(transition.old), hash(transition.new)].into_iter().flatten()
        };
        for transition in &*found {
            if is_env_file(&transition.path) || hashes(transition).any(|hash| self.0.contains(&hash)) {
                self.0.extend(hashes(transition));
            }
        }
        for transition in found {
            let path = &transition.path;
            let is_copy = hashes(transition).any(|hash| self.0.contains(&hash) || ignored.contains(&hash));
            let is_ignored =
                [before, after].iter().any(|survey| survey.ignored.contains(path) || survey.manifest.leaves_out(path));
            transition.traits.is_secret = is_copy || is_ignored || is_env_file(path);
        }
    }
}
