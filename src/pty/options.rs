//! Checks the options of a terminal.

use natives_base::{Error, Result, check};
use natives_exec::{
    process::{Environment, EnvironmentChanges, KILL_GRACE, Launcher, check_text},
    pty::{PtyPlan, PtyProgram, PtySize},
};

use super::PtyProgramOptions;
use crate::sandbox::SandboxRequest;

/// The emulator keeps two screens, at 24 bytes a cell.
const MAX_CELLS: usize = 1_000_000;
const MAX_SCROLLBACK_CELLS: usize = 4_000_000;

impl PtyProgramOptions {
    pub fn check(
        self,
        host_env: Environment,
        launcher: Option<&dyn Launcher>,
        sandbox: Option<SandboxRequest>,
    ) -> Result<PtyPlan<'_>> {
        let (program, args) = match (self.command, self.file, self.args) {
            (Some(command), None, None) => {
                check_text("command", &command)?;
                (None, vec![command])
            }
            (None, Some(file), args) => (Some(file), args.unwrap_or_default()),
            _ => return Err(Error::invalid("Invalid options: expected either command, or file with its args")),
        };
        check_text("file", program.as_deref().unwrap_or(""))?;
        args.iter().try_for_each(|arg| check_text("args", arg))?;
        let cwd = self.cwd.filter(|cwd| !cwd.is_empty());
        check_text("cwd", cwd.as_deref().unwrap_or(""))?;

        // The host's values describe the host's terminal, and programs trust them over the real size.
        let mut changes: EnvironmentChanges = ["COLUMNS", "LINES", "TERMCAP"].map(|name| (name.into(), None)).into();
        changes.insert("TERM".into(), Some("xterm-256color".into()));
        for (name, value) in self.env.unwrap_or_default() {
            if name.is_empty() || name.contains(['=', '\0']) {
                return Err(Error::invalid(format!("Invalid env: {name:?} is not a variable name")));
            }
            check_text(&format!("env.{name}"), value.as_deref().unwrap_or(""))?;
            changes.insert(name, value);
        }

        let sandbox = sandbox.map(|request| request.open(cwd.as_deref(), &host_env, Some(&changes))).transpose()?;
        let program = PtyProgram::new(program, args, cwd, changes, host_env, launcher, sandbox)?;

        let scrollback = check::bound_or("scrollback", self.scrollback, 0)?;
        if scrollback > 0 && self.screen != Some(true) {
            return Err(Error::invalid("Invalid scrollback: it needs `screen: true`"));
        }
        let scrollback = self.screen.unwrap_or(false).then_some(scrollback);
        Ok(PtyPlan {
            program,
            size: check_size(self.cols.unwrap_or(120.0), self.rows.unwrap_or(40.0), scrollback)?,
            scrollback,
            grace: self.kill_grace_ms.map_or(Ok(KILL_GRACE), |ms| check::duration("killGraceMs", ms))?,
        })
    }
}

/// `scrollback` is `None` where no screen is emulated.
pub fn check_size(cols: f64, rows: f64, scrollback: Option<usize>) -> Result<PtySize> {
    let has_screen = scrollback.is_some();
    // A screen must have room for one wide character, and Windows counts in signed 16 bits.
    let cols = check::integer("cols", cols, if has_screen { 2 } else { 1 }..=i16::MAX as usize)?;
    let rows = check::integer("rows", rows, 1..=i16::MAX as usize)?;
    if has_screen && cols * rows > MAX_CELLS {
        return Err(Error::limit(format!("Invalid size: a screen holds {MAX_CELLS} cells, not {cols} by {rows}")));
    }
    if let Some(rows) = scrollback.filter(|rows| rows.saturating_mul(cols) > MAX_SCROLLBACK_CELLS) {
        let message = format!("Invalid scrollback: it holds {MAX_SCROLLBACK_CELLS} cells, not {rows} rows of {cols}");
        return Err(Error::limit(message));
    }
    Ok(PtySize { cols: cols as u16, rows: rows as u16, ..PtySize::default() })
}
