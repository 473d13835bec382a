//! What it takes to start a program of Git for Windows, or of MSYS2, from outside.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use super::{Environment, Launch};

/// The folder of each kind of installation's own programs, and its name for itself.
const SYSTEMS: [(&str, &str); 4] =
    [("clangarm64", "CLANGARM64"), ("mingw64", "MINGW64"), ("ucrt64", "UCRT64"), ("mingw32", "MINGW32")];

/// Finds `bash` or `sh`. Git's own comes first, because the `bash.exe` of Windows starts WSL.
pub fn find_shell(name: &str, search_path: Option<&String>) -> Option<PathBuf> {
    // With its extension, as MCP clients start their servers without `PATHEXT`.
    let on_path = |name| which::which_in_global(format!("{name}.exe"), search_path).into_iter().flatten();
    let usual = [("ProgramFiles", "Git"), ("LOCALAPPDATA", r"Programs\Git")]
        .into_iter()
        .filter_map(|(variable, folder)| Some(Path::new(&std::env::var_os(variable)?).join(folder)));
    let inside = |root: &Path| Some(root.join(format!(r"usr\bin\{name}.exe"))).filter(|shell| shell.is_file());
    (on_path("git").find_map(|git| git.ancestors().take(4).find_map(inside)))
        .or_else(|| on_path(name).find(|shell| root_of(shell).is_some()))
        .or_else(|| usual.into_iter().find_map(|root| inside(&root)))
}

/// The installation of `usr\bin\<program>`, or of Git's launcher for it in `bin`.
fn root_of(program: &Path) -> Option<&Path> {
    let holds_it = |root: &&Path| {
        let real = root.join(r"usr\bin");
        let is_in =
            |folder: &Path| folder.canonicalize().ok() == program.parent().and_then(|own| own.canonicalize().ok());
        real.join("msys-2.0.dll").is_file()
            && program.file_name().is_some_and(|name| real.join(name).is_file())
            && (is_in(&real) || is_in(&root.join("bin")))
    };
    program.ancestors().skip(2).take(2).find(holds_it)
}

/// `launch` as it has to be given, if `program` is one of MSYS2's.
///
/// Git's launcher would stand between us and bash, so we set `MSYSTEM`, `HOME` and `PATH` as it would.
pub fn adapt(program: &Path, launch: &Launch) -> Option<Launch> {
    let (root, mut env, mut args) = (root_of(program)?, launch.env.clone(), launch.args.clone());
    let system = SYSTEMS.iter().find(|(folder, _)| root.join(folder).is_dir());
    if let Some((_, name)) = system {
        env.entry("MSYSTEM".into()).or_insert_with(|| name.to_string());
    }
    if !env.contains_key("HOME") {
        env.extend(home_of(&env).map(|home| ("HOME".into(), home)));
    }
    let own = system.iter().map(|(folder, _)| *folder).chain(["usr"]).map(|folder| root.join(folder));
    let folders: Vec<_> = own.chain(env.get("HOME").filter(|home| !home.is_empty()).map(PathBuf::from)).collect();
    put_on_path(&mut env, folders.iter().map(|folder| folder.join("bin")));

    // MSYS2 cuts an argument at about 8,000 characters, and halves its backslashes.
    let is_shell = program.file_stem().is_some_and(|name| name == "sh" || name == "bash");
    if let (true, [flag, script, ..]) = (is_shell, &mut args[..])
        && flag == "-c"
    {
        let text = std::mem::replace(script, OsString::from(r#"eval "unset __natives_script; $__natives_script""#));
        env.insert("__natives_script".into(), text.to_string_lossy().into());
    }
    let program = root.join(r"usr\bin").join(program.file_name()?);
    Some(Launch { program, args, env, cwd: launch.cwd.clone(), terminal: None, scratch: None, sandbox: None })
}

/// Where git looks for the user's settings and keys. In a company that may be a share, and not the profile.
fn home_of(env: &Environment) -> Option<String> {
    let value = |name: &str| env.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| &**value);
    // An elevated program may be given the system's folder.
    let system = format!(r"{}\System32", value("SYSTEMROOT").unwrap_or_default());
    (value("HOMEPATH").map(|path| format!("{}{path}", value("HOMEDRIVE").unwrap_or_default())))
        .filter(|home| !home.eq_ignore_ascii_case(&system) && Path::new(home).is_dir())
        .or_else(|| value("USERPROFILE").map(String::from))
}

/// In front, also if they are further back already, or `find` and `sort` would be those of Windows.
fn put_on_path(env: &mut Environment, folders: impl Iterator<Item = PathBuf>) {
    let path = env.entry("PATH".into()).or_default();
    let front: Vec<_> = folders.map(|folder| folder.to_string_lossy().replace('/', r"\")).collect();
    let rest =
        path.split_terminator(';').filter(|listed| !front.iter().any(|folder| folder.eq_ignore_ascii_case(listed)));
    *path = front.iter().map(|folder| &**folder).chain(rest).collect::<Vec<_>>().join(";");
}

/// A search path as bash spells it. MSYS2 converts only the one that bash starts with.
pub fn posix_search_path(path: &str) -> String {
    let has_drive = |folder: &str| matches!(folder.as_bytes(), [b'A'..=b'Z' | b'a'..=b'z', b':', b'\\' | b'/', ..]);
    if !path.contains(';') && !has_drive(path) {
        return path.into();
    }
    let convert = |folder: &str| {
        let folder = folder.trim_matches('"').replace('\\', "/");
        if has_drive(&folder) { format!("/{}{}", folder[..1].to_ascii_lowercase(), &folder[2..]) } else { folder }
    };
    path.split(';').filter(|folder| !folder.is_empty()).map(convert).collect::<Vec<_>>().join(":")
}
