//! The same names where there is no sandbox. No value of these types can exist, so nothing can run as if confined.

use std::{
    collections::HashMap,
    net::SocketAddr,
    path::{Path, PathBuf},
    sync::Arc,
};

use natives_base::Result;

use crate::{Grant, Refusal, Settings, unsupported};

const REASON: &str = "it needs Linux 5.19 or later";

pub fn check_support() -> std::result::Result<(), String> {
    Err(REASON.into())
}

pub fn sockets_listening_for(_address: SocketAddr) -> Option<Vec<u64>> {
    None
}

pub enum Sandbox {}
pub enum Confinement {}

macro_rules! never_called {
    ($owner:ty: $($name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        impl $owner {$(
            pub fn $name(&self, $(_: $parameter),*) $(-> $result)? {
                match *self {}
            }
        )*}
    };
}

impl Sandbox {
    pub fn new(_: Settings) -> Result<Arc<Self>> {
        Err(unsupported(REASON))
    }
}

never_called! { Sandbox:
    allow(&Grant) -> Result<()>;
    allow_as_previewed(&Grant) -> Result<bool>;
    preview(&Grant) -> Result<Grant>;
    granted() -> Grant;
    may_read(&Path) -> bool;
    may_write(&Path) -> bool;
    may_tamper_with(&Path) -> bool;
    open_readable(&Path) -> std::io::Result<std::fs::File>;
    secrets() -> Vec<PathBuf>;
    temporary_folder() -> &Path;
    is_port_unused(u16) -> bool;
    allows_host(&str, u16) -> bool;
    allows_address(&str, u16) -> bool;
    variables() -> &HashMap<String, Option<String>>;
    hides_variable(&str, &str) -> bool;
    close();
}

never_called! { Confinement:
    is_outdated() -> bool;
    is_shell_alone() -> bool;
    note_output(&[u8]);
    refusals(&Path) -> Vec<Refusal>;
}

impl Confinement {
    pub async fn begin_run(&self) {
        match *self {}
    }

    pub async fn end_run(&self, _: &[Refusal]) {
        match *self {}
    }

    pub async fn final_refusals(&self, _: &Path) -> Vec<Refusal> {
        match *self {}
    }
}
