//! FSEvents and `ReadDirectoryChangesW` cannot tell when every change has been reported, short of writing into the
//! user's tree. So on macOS and Windows there is no watcher, and everything is checked by `stat`.

use std::{
    any::Any,
    convert::Infallible,
    path::Path,
    sync::{Arc, Weak},
};

use super::event::Event;
use crate::walk::Dir;

pub type Subject = Weak<dyn Any + Send + Sync>;

pub struct Watch {
    pub number: i64,
    pub generation: u32,
}

pub struct Watcher {
    pub generation: u32,
    never: Infallible,
}

impl Watcher {
    pub fn new(_root: &Path, _generation: u32) -> Option<Arc<Self>> {
        None
    }

    pub fn watches(&self) -> usize {
        match self.never {}
    }

    pub fn has_room_for_files(&self) -> bool {
        match self.never {}
    }

    pub fn watch_folder(&self, _dir: &Dir, _path: &str, _subject: Subject) -> Option<Watch> {
        match self.never {}
    }

    pub fn watch_file(&self, _dir: &Dir, _name: &str, _subject: Subject) -> Option<Watch> {
        match self.never {}
    }

    pub fn drain(&self, _report: &mut dyn FnMut(Subject, Event)) -> bool {
        match self.never {}
    }
}

pub fn lower_thread_priority() {}
