//! The text that bash is given, and the records that it sends back.

use super::sys::PRINT_DIRECTORY;

/// The driver's one variable.
pub const VARIABLE: &str = "__agent_natives";
pub const NULL_DEVICE: &str = "/dev/null";
/// Starts the EXIT trap that is the driver's.
pub const OWN_TRAP: &str = "{ __agent_natives[7]=";

/// Prints the state as sections, each `\0name\0text`.
const SAVE_ALL: &str = r#"
    \builtin printf '\0variables\0'; @DECLARE@;
    \builtin printf '\0functions\0'; \builtin declare -f;
    \builtin printf '\0aliases\0'; \builtin alias -p;
    \builtin printf '\0traps\0'; \builtin trap -p;
    \builtin printf '\0settings\0'; \builtin umask -p; \builtin shopt -p; \builtin set +o;"#;

/// Bash may exit inside a function, whose locals hide globals. Unsetting a name from a deeper function uncovers the
/// next one, so a subshell peels them off, and the last value printed for each name is the outermost.
const SAVE_HIDDEN: &str = r#"
    [[ ! ${FUNCNAME-} ]] || (
      \builtin set -B; \builtin printf '\0variables\0';
      @V@() {
        \builtin eval "\builtin set -- $(\builtin printf '"${!%s@}" ' {A..Z} {a..z} _)";
        while (($#)); do [[ $1 == FUNCNAME ]] || \builtin unset -v "$1"; \builtin shift; done;
      };
      for _ in "${FUNCNAME[@]}"; do @V@; @DECLARE@; done
    );"#;

/// Names every variable, because a bare `declare -p` of bash 3.2 prints the bodies of functions too.
fn declare_variables() -> String {
    let names: Vec<_> = ('A'..='Z').chain('a'..='z').chain(['_']).map(|first| format!("\"${{!{first}@}}\"")).collect();
    format!(r"\builtin declare -p {} || ((1))", names.join(" "))
}

const SAVE_ARGUMENTS: &str =
    r#"[[ ${FUNCNAME-} ]] || { \builtin printf '\0arguments\0'; (($# == 0)) || \builtin printf '%q ' "$@"; };"#;

/// Saves the state, and leaves `$?` as it was for a user's trap that may follow. A child that is signalled before its
/// `exec` runs this too, and must not save.
const ON_EXIT: &str = r#"
    { @V@[7]=$?; [[ ${BASHPID-$$} != "$$" ]] || { @SAVE@; } >>@REPLIES@ || ((1));
      ((@V@[7] == 0)) || [[ ${@V@[9]-} != chained ]] || (\builtin exit "${@V@[7]}") && ((1)); } 2>/dev/null; "#;

/// A DEBUG trap for commands that may replace the EXIT trap or the process. It saves the state before an `exec`, and
/// after a `trap` or a `source` puts ours in front of the user's. Its usual path runs no simple command, so `$_` stays as it is.
const WATCH: &str = r#"
    { case $BASH_SUBSHELL${@V@[8]-} in 0trap)
        @V@[8]=$(\builtin trap -p EXIT);
        case ${@V@[8]} in *@V@*) ;; *)
          @V@[8]=${@V@[8]#trap -- }; @V@[9]=chained;
          \builtin eval "\builtin trap -- "@QUOTED_ON_EXIT@"${@V@[8]:- EXIT}";;
        esac;
        @V@[8]=;;
      esac;
      case $BASH_SUBSHELL$BASH_COMMAND in
        0exec\ *@V@*) ;;
        0trap\ *|0source\ *|0.\ *) @V@[8]=trap;;
        0exec\ *|0command\ exec\ *) { @SAVE@; } >>@REPLIES@ || ((1));;
      esac; } 2>/dev/null"#;

pub fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

pub struct Paths<'a> {
    pub replies: &'a str,
    pub bell: &'a str,
    pub request: &'a str,
    /// Where a short command writes.
    pub stdout: &'a str,
}

/// With `keeps_state` false, only the directory is ever saved.
pub fn script(paths: &Paths, keeps_state: bool) -> String {
    let state = if keeps_state { [SAVE_ALL, SAVE_HIDDEN, SAVE_ARGUMENTS].concat() } else { String::new() };
    let state = state.replace("@DECLARE@", &declare_variables());
    let save = format!(
        r"\builtin printf '\0begin\0'; {state} \builtin printf '\0cwd\0'; \{PRINT_DIRECTORY}; \builtin printf '\0saved\0'"
    );
    // Paths go in last, so that nothing in them is taken for a placeholder.
    let fill = |template: &str, values: &[(&str, &str)]| {
        let code = template.replace("@SAVE@", &save);
        let lines = code.lines().map(str::trim_start).filter(|line| !line.is_empty() && !line.starts_with('#'));
        let code = lines.collect::<Vec<_>>().join(" ").replace("@V@", VARIABLE);
        values.iter().fold(code, |code, (name, value)| code.replace(name, value))
    };
    let replies = ("@REPLIES@", &*quote(paths.replies));
    let on_exit = quote(&fill(ON_EXIT, &[replies]));
    let watch = quote(&fill(WATCH, &[replies, ("@QUOTED_ON_EXIT@", &quote(&on_exit))]));
    let (bell, request) = (quote(paths.bell), quote(paths.request));
    fill(
        include_str!("driver.bash"),
        &[
            replies,
            ("@BELL@", &bell),
            ("@STDOUT@", &quote(paths.stdout)),
            ("@REQUEST@", &request),
            ("@ON_EXIT@", &on_exit),
            ("@WATCH@", &watch),
        ],
    )
}

/// What the driver does when the command has ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Then {
    Reply,
    SaveAndReply,
    Exit,
}

/// The traps in force during a command.
#[derive(Clone, Copy, Default)]
pub struct Traps {
    pub save_on_exit: bool,
    pub watch: bool,
    /// What SIGURG does: abandon the command and live on, or exit where the user's trap keeps TERM from doing so.
    pub unwind: Option<Unwind>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unwind {
    ToDriver,
    Exit,
}

pub struct Request<'a> {
    pub command: &'a [u8],
    pub stdin: &'a str,
    pub stdout: &'a str,
    /// `None` joins it to stdout.
    pub stderr: Option<&'a str>,
    pub previous_status: i32,
    pub then: Then,
    pub traps: Traps,
    /// The command can go on the bell: see `inspect::is_short`.
    pub is_short: bool,
}

impl<'a> Request<'a> {
    /// A command of the session's own, with no input or output.
    pub fn internal(command: &'a [u8], then: Then) -> Self {
        Self {
            command,
            stdin: NULL_DEVICE,
            stdout: NULL_DEVICE,
            stderr: None,
            previous_status: 0,
            then,
            traps: Traps::default(),
            is_short: false,
        }
    }

    pub fn encode(&self) -> Vec<u8> {
        let words = [self.stdin, self.stdout, self.stderr.unwrap_or("")].map(quote).join(" ");
        let then = match self.then {
            Then::Reply => "reply",
            Then::SaveAndReply => "save",
            Then::Exit => "exit",
        };
        let Traps { save_on_exit, watch, unwind } = self.traps;
        let flags = [
            (save_on_exit, 'e'),
            (watch, 'w'),
            (unwind == Some(Unwind::ToDriver), 'c'),
            (unwind == Some(Unwind::Exit), 'x'),
        ];
        let traps: String = flags.into_iter().filter_map(|(set, letter)| set.then_some(letter)).collect();
        let command = self.command.split(|byte| *byte == b'\'').collect::<Vec<_>>().join(&br"'\''"[..]);
        [b"('", &command[..], format!("' {words} {} {then} '{traps}')\0", self.previous_status).as_bytes()].concat()
    }
}

/// The status in a complete reply, which has `\0done\0<status>\0`.
pub fn reply_status(replies: &[u8]) -> Option<i32> {
    const DONE: &[u8] = b"\0done\0";
    let rest = &replies[memchr::memmem::find(replies, DONE)? + DONE.len()..];
    std::str::from_utf8(&rest[..memchr::memchr(0, rest)?]).ok()?.parse().ok()
}

/// The sections of the last save that is complete. A signal can cut one short.
pub fn last_save(replies: &[u8]) -> Option<impl Iterator<Item = (&[u8], &[u8])>> {
    use memchr::memmem::rfind;
    let end = rfind(replies, b"\0saved\0")?;
    let start = rfind(&replies[..end], b"\0begin\0\0")? + b"\0begin\0\0".len();
    let mut fields = replies.get(start..end)?.split(|byte| *byte == 0);
    Some(std::iter::from_fn(move || fields.next().zip(fields.next())))
}
