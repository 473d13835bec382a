//! `killTree` and `listDescendants`.

use napi_derive::napi;
use natives_base::check;
use natives_exec::process::{self, Signal};

use crate::js;

const MAX_PID: usize = i32::MAX as usize;

#[napi(catch_unwind)]
pub fn kill_tree(pid: f64, signal: String) -> js::Result<u32> {
    // Below pid 1 is every process on the machine.
    let pid = check::integer("pid", pid, 2..=MAX_PID)?;
    process::check_ancestry()?;
    Ok(process::kill_tree(pid as u32, Signal::parse(&signal)?) as u32)
}

#[napi(catch_unwind)]
pub fn list_descendants(pid: f64) -> js::Result<Vec<u32>> {
    process::check_ancestry()?;
    Ok(process::descendants(check::integer("pid", pid, 1..=MAX_PID)? as u32))
}
