//! What the host and the driver say to each other.
//!
//! A request is a list of assignments, in a file. Replies are records of the form `\0name=text\0`, so that one which a
//! signal cut short does not spoil the next.

use std::path::PathBuf;

use super::{quoting::Assignments, state::Saved};

pub const NULL_DEVICE: &str = "/dev/null";
/// A command can write to the channel too. A save with a longer record counts as lost.
const MAX_RECORD_BYTES: usize = 256 << 20;

/// What the driver does when the command has ended.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum AfterCommand {
    #[default]
    ReplyAndSave,
    Exit,
}

#[derive(Default)]
pub struct Request<'a> {
    pub command: &'a str,
    /// Runs before the command, with no output.
    pub setup: &'a str,
    /// Runs between the reply and the save.
    pub cleanup: &'a str,
    /// `None` is the null device.
    pub stdin: Option<&'a str>,
    /// An empty one leaves the streams as `setup` made them.
    pub stdout: Option<&'a str>,
    /// `None` joins it to stdout.
    pub stderr: Option<&'a str>,
    pub previous_status: i32,
    pub after: AfterCommand,
    /// Whether bash reports its `Position`.
    pub is_watched: bool,
}

impl Request<'_> {
    pub fn encode(&self) -> String {
        Assignments::default()
            .set("command", self.command)
            .set("setup", self.setup)
            .set("cleanup", self.cleanup)
            .set("stdin", self.stdin.unwrap_or(NULL_DEVICE))
            .set("stdout", self.stdout.unwrap_or(NULL_DEVICE))
            .set("stderr", self.stderr.unwrap_or(""))
            .set("previous_status", self.previous_status.to_string().trim_start_matches('0'))
            .set("after", if self.after == AfterCommand::Exit { "exit" } else { "" })
            .set("is_watched", if self.is_watched { "1" } else { "" })
            .followed_by("\0")
    }
}

/// Where bash is in a request. `driver/before_command.bash` explains the first four.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Position {
    #[default]
    Doubtful,
    Plain,
    Exec,
    Trap,
    /// The command has ended.
    Done,
    /// It is in our EXIT trap.
    Exiting,
    /// It has saved, at `Trap` or `Exiting`. Any signal but KILL could now run the user's EXIT trap.
    Saved,
}

/// What bash has said since the last request.
#[derive(Default)]
pub struct Replies {
    pub position: Position,
    /// The command's status, once it has ended.
    pub status: Option<i32>,
    pub cwd: Option<PathBuf>,
    /// Whether the run's `cwd` and `env` could be set, once bash has tried. If not, the command did not run.
    pub are_overrides_set: Option<bool>,
    /// The state, if bash has saved it and run nothing since.
    pub saved: Option<Saved>,
    saving: Saved,
    is_save_spoilt: bool,
    unfinished_record: Vec<u8>,
}

impl Replies {
    pub fn push(&mut self, mut bytes: &[u8]) {
        while let Some(end) = memchr::memchr(0, bytes) {
            let mut record = std::mem::take(&mut self.unfinished_record);
            record.extend(&bytes[..end]);
            if let Some(equals) = memchr::memchr(b'=', &record) {
                self.read_record(&record[..equals], &record[equals + 1..]);
            }
            bytes = &bytes[end + 1..];
        }
        self.unfinished_record.extend(bytes);
        if self.unfinished_record.len() > MAX_RECORD_BYTES {
            (self.unfinished_record, self.is_save_spoilt) = (Vec::new(), true);
        }
    }

    fn read_record(&mut self, name: &[u8], text: &[u8]) {
        match name {
            b"position" => {
                self.saved = None;
                self.position = match text {
                    b"plain" => Position::Plain,
                    b"exec" => Position::Exec,
                    b"trap" => Position::Trap,
                    _ => Position::Doubtful,
                };
            }
            // The save that follows a reply comes after the cleanup, which may change the directory.
            b"cwd" if self.status.is_none() => {
                let cwd = PathBuf::from(&*String::from_utf8_lossy(text.strip_suffix(b"\n").unwrap_or(text)));
                self.cwd = cwd.is_absolute().then(|| cwd.components().collect());
            }
            b"done" => {
                let status = String::from_utf8_lossy(text).parse().unwrap_or(1);
                (self.position, self.status, self.saved) = (Position::Done, Some(status), None);
            }
            b"overrides" => self.are_overrides_set = Some(text.is_empty()),
            b"exiting" => self.position = Position::Exiting,
            b"saving" => (self.saving, self.is_save_spoilt) = (Saved::new(text == b"3"), false),
            b"saved" => {
                self.saved = Some(std::mem::take(&mut self.saving)).filter(|_| !self.is_save_spoilt);
                if matches!(self.position, Position::Exiting | Position::Trap) {
                    self.position = Position::Saved;
                }
            }
            _ => self.saving.read_record(name, text),
        }
    }
}
