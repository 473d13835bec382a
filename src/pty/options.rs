use napi_derive::napi;
use portable_pty::PtySize;

use super::{run::Plan, sys};
use crate::{
    check,
    error::{Error, Result},
    process::{Environment, KILL_GRACE, Launch, check_directory, check_text},
};

/// The emulator keeps two screens, at 24 bytes a cell.
const MOST_CELLS: usize = 1_000_000;

/// What runs on a terminal.
#[napi(object, object_to_js = false)]
pub struct PtyProgramOptions {
    /// A command line for `sh -c`. Give this or `file`.
    pub command: Option<String>,
    /// A program to run with no shell: a path, or a name to find on `PATH`.
    pub file: Option<String>,
    /// The arguments of `file`, passed as they are.
    pub args: Option<Vec<String>>,
    /// The directory to run in. Default: the host's.
    pub cwd: Option<String>,
    /// Variables to add to the host's. `TERM` is `xterm-256color` unless it is set here.
    #[napi(ts_type = "Record<string, string>")]
    pub env: Option<Environment>,
    /// The terminal's width. Default: 120.
    pub cols: Option<f64>,
    /// The terminal's height. Default: 40.
    pub rows: Option<f64>,
    /// Emulate the screen, for `screen()` and `waitFor`, and answer the program's queries. Default: false.
    pub screen: Option<bool>,
    /// The milliseconds between TERM and KILL. Default: 2,000.
    pub kill_grace_ms: Option<f64>,
}

impl PtyProgramOptions {
    pub fn check(self, mut env: Environment) -> Result<Plan> {
        let (program, args) = match (self.command, self.file, self.args) {
            (Some(command), None, None) => {
                check_text("command", &command)?;
                (sys::SHELL.to_owned(), vec!["-c".to_owned(), command])
            }
            (None, Some(file), args) => (file, args.unwrap_or_default()),
            _ => return Err(Error::invalid("Invalid options: expected either command, or file with its args")),
        };
        check_text("file", &program)?;
        args.iter().try_for_each(|arg| check_text("args", arg))?;

        let cwd = self.cwd.as_deref().filter(|cwd| !cwd.is_empty()).unwrap_or(".");
        check_text("cwd", cwd)?;
        let cwd = std::path::absolute(cwd).map_err(|cause| Error::io("resolve cwd", cause))?;
        check_directory(&cwd)?;

        // The host's values describe the host's terminal, and programs trust them over the real size.
        env.retain(|name, _| !matches!(name.as_str(), "COLUMNS" | "LINES" | "TERMCAP"));
        env.extend([("TERM".into(), "xterm-256color".into()), ("PWD".into(), cwd.to_string_lossy().into())]);
        for (name, value) in self.env.unwrap_or_default() {
            if name.is_empty() || name.contains(['=', '\0']) {
                return Err(Error::invalid(format!("Invalid env: {name:?} is not a variable name")));
            }
            check_text(&format!("env.{name}"), &value)?;
            env.insert(name, value);
        }

        let has_screen = self.screen.unwrap_or(false);
        let args = args.into_iter().map(Into::into).collect();
        Ok(Plan {
            launch: Launch { program: program.into(), args, cwd, env, terminal: None, scratch: None },
            size: check_size(self.cols.unwrap_or(120.0), self.rows.unwrap_or(40.0), has_screen)?,
            has_screen,
            grace: self.kill_grace_ms.map_or(Ok(KILL_GRACE), |ms| check::duration("killGraceMs", ms))?,
        })
    }
}

pub fn check_size(cols: f64, rows: f64, has_screen: bool) -> Result<PtySize> {
    // A screen must have room for one wide character, and Windows counts in signed 16 bits.
    let cols = check::integer("cols", cols, if has_screen { 2 } else { 1 }..=i16::MAX as usize)?;
    let rows = check::integer("rows", rows, 1..=i16::MAX as usize)?;
    if has_screen && cols * rows > MOST_CELLS {
        return Err(Error::limit(format!("Invalid size: a screen holds {MOST_CELLS} cells, not {cols} by {rows}")));
    }
    Ok(PtySize { cols: cols as u16, rows: rows as u16, ..PtySize::default() })
}
