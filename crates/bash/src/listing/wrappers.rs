//! The commands whose job is to run the command in their arguments.

use super::{Listing, builtins::Options, text_of};
use crate::{
    Assignment,
    context::Result,
    script::{Content, Value},
};

/// They run commands in a language, or with options, that are not read here.
const OPAQUE: &[&str] = &[
    "arch",
    "ash",
    "busybox",
    "bwrap",
    "caffeinate",
    "chroot",
    "chrt",
    "cmd",
    "csh",
    "fakeroot",
    "fish",
    "flock",
    "ionice",
    "ksh",
    "ltrace",
    "mksh",
    "nsenter",
    "parallel",
    "pkexec",
    "powershell",
    "prlimit",
    "pwsh",
    "rbash",
    "runuser",
    "script",
    "setarch",
    "setpriv",
    "sg",
    "strace",
    "su",
    "systemd-run",
    "taskset",
    "tcsh",
    "unbuffer",
    "unshare",
    "watch",
    "wsl",
    "xvfb-run",
    "zsh",
];

/// The options that are followed. Any other makes the result incomplete.
struct Syntax {
    flags: &'static str,
    valued: &'static str,
    /// One that ends in `=` takes a value.
    long: &'static [&'static str],
}

fn syntax_of(program: &str) -> Option<Syntax> {
    let (flags, valued, long): (_, _, &[_]) = match program {
        "builtin" | "nohup" => ("", "", &[]),
        "command" => ("pvV", "", &[]),
        "exec" => ("c", "", &[]),
        "doas" => ("n", "u", &[]),
        "env" => ("i0", "uC", &["--ignore-environment", "--unset=", "--chdir="]),
        "nice" => ("0123456789", "n", &["--adjustment="]),
        "setsid" => ("cfw", "", &["--fork", "--wait"]),
        "stdbuf" => ("", "ioe", &["--input=", "--output=", "--error="]),
        "sudo" => ("EHnS", "gu", &["--non-interactive", "--preserve-env", "--user="]),
        "time" => ("lpv", "f", &["--verbose", "--format="]),
        "timeout" => ("v", "ks", &["--foreground", "--preserve-status", "--kill-after=", "--signal="]),
        "xargs" => ("0rtx", "adEILnPs", &["--null", "--no-run-if-empty", "--max-args=", "--max-procs="]),
        _ => return None,
    };
    Some(Syntax { flags, valued, long })
}

impl Syntax {
    fn read<'a>(&self, mut args: &'a [Value]) -> Option<Options<'a>> {
        let is_long =
            |text: &str| self.long.iter().any(|&long| text == long || (long.ends_with('=') && text.starts_with(long)));
        let mut letters = Vec::new();
        while let Some(at) = args.iter().position(|arg| arg.known().is_some_and(|text| text == "--" || is_long(text)))
            && args[at].text != "--"
            && let Some(before) = Options::read(&args[..at], self.valued).filter(|before| before.operands.is_empty())
        {
            letters.extend(before.letters);
            args = &args[at + 1..];
        }
        let mut options = Options::read(args, self.valued)?;
        options.letters.append(&mut letters);
        let is_followed = options.letters.iter().all(|(letter, value)| value.is_some() || self.flags.contains(*letter));
        // To `env`, a dash alone is an option.
        (is_followed && !options.operands.first().is_some_and(|first| first.may_start_with('-'))).then_some(options)
    }
}

impl Listing {
    pub(super) fn wrapper(&mut self, name: &str, args: &[Value]) -> Result {
        // macOS and Windows find a program in any letter case.
        let program = name.rsplit(['/', '\\']).next().unwrap_or(name).to_ascii_lowercase();
        let program = program.strip_suffix(".exe").unwrap_or(&program);
        if matches!(args, [only] if matches!(only.known(), Some("--version" | "--help"))) {
            return Ok(());
        }
        match program {
            "bash" | "sh" | "dash" => return self.shell(program, args),
            "find" => return self.find(args),
            _ => self.incomplete_if(OPAQUE.contains(&program)),
        }
        let Some(syntax) = syntax_of(program) else { return Ok(()) };
        let Some(options) = syntax.read(args) else {
            self.incomplete_if(true);
            return Ok(());
        };
        match program {
            "command" if options.has_any("vV") => Ok(()),
            "env" | "sudo" => self.with_environment(options.operands),
            "timeout" => self.wrapped(options.operands.get(1..).unwrap_or_default(), Vec::new()),
            "xargs" => self.xargs(&options, args.iter().any(|arg| arg.text.starts_with("--max-args="))),
            _ => self.wrapped(options.operands, Vec::new()),
        }
    }

    pub(super) fn wrapped(&mut self, argv: &[Value], assignments: Vec<Assignment>) -> Result {
        if argv.is_empty() {
            return Ok(());
        }
        self.context.count_tokens(argv.iter().map(|word| 1 + word.number_if.as_ref().map_or(0, Vec::len)).sum())?;
        self.context.count_bytes(argv.iter().map(|word| word.text.len()).sum())?;
        self.context.descend()?;
        self.push(argv, assignments, Vec::new());
        self.look_into(argv)?;
        self.context.ascend();
        Ok(())
    }

    pub(super) fn nested_text(&mut self, text: &str) -> Result {
        self.context.descend()?;
        self.text(text)?;
        self.context.ascend();
        Ok(())
    }

    fn with_environment(&mut self, mut argv: &[Value]) -> Result {
        let mut assignments = Vec::new();
        while let [first, rest @ ..] = argv
            && let Some((name, value)) = first.text.split_once('=').filter(|_| !first.splits)
        {
            self.variables.assign(name, Content::Text);
            assignments.push(Assignment { name: name.into(), value: first.is_known.then(|| value.into()) });
            argv = rest;
        }
        // `sudo` takes options after these too.
        self.incomplete_if(argv.first().is_some_and(|name| name.may_start_with('-')));
        self.wrapped(argv, assignments)
    }

    fn xargs(&mut self, options: &Options, has_max_args: bool) -> Result {
        let mut argv = options.operands.to_vec();
        if argv.is_empty() {
            argv.push(Value { text: "echo".into(), is_known: true, ..Value::default() });
        }
        for marker in
            options.letters.iter().filter(|(letter, _)| *letter == 'I').filter_map(|(_, value)| value.as_ref())
        {
            self.context.count_bytes(argv.iter().map(|word| word.text.len() + marker.text.len()).sum())?;
            for word in &mut argv {
                if !word.is_known || marker.known().is_none_or(|marker| word.text.contains(marker)) {
                    *word = Value { splits: word.splits, ..Value::default() };
                }
            }
        }
        // A later `-L` or `-n` cancels `-I`.
        if !options.has_any("I") || options.has_any("Ln") || has_max_args {
            argv.push(Value { splits: true, ..Value::default() });
        }
        self.wrapped(&argv, Vec::new())
    }

    /// Lists the text of `-c`.
    fn shell(&mut self, program: &str, mut args: &[Value]) -> Result {
        // `sh` may be another shell, which reads some of bash in another way.
        let (mut is_followed, mut has_text) = (program == "bash", false);
        while let [first, rest @ ..] = args
            && let Some(letters) = first.known().and_then(|text| text.strip_prefix('-'))
        {
            args = rest;
            if matches!(letters, "-norc" | "-noprofile") {
                continue;
            }
            has_text |= !letters.starts_with('-') && letters.contains('c');
            // A login shell and an interactive one run files first.
            is_followed &= !letters.is_empty()
                && letters.strip_suffix('o').unwrap_or(letters).chars().all(|letter| "ceux".contains(letter));
            if letters.ends_with('o') {
                is_followed &= args.split_off_first().and_then(Value::known) == Some("pipefail");
            }
        }
        let text = args.first().and_then(text_of).filter(|text| has_text && !text.starts_with('+'));
        self.incomplete_if(!is_followed || text.is_none());
        text.map_or(Ok(()), |text| self.nested_text(&text))
    }
}
