//! `CreateProcessW`, for what `std` cannot ask of it: a suspended start, a pseudo-console, and no stray handles.

use std::{
    ffi::OsStr,
    fs::File,
    io,
    os::windows::{
        ffi::OsStrExt,
        io::{AsRawHandle, OwnedHandle},
    },
    path::{Path, PathBuf},
    ptr::{null, null_mut},
};

use natives_base::windows::{owned, succeeded};
use windows_sys::Win32::{
    Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation},
    System::{Console::HPCON, Threading::*},
};

use super::Launch;

pub struct Suspended {
    pub pid: u32,
    pub process: OwnedHandle,
    pub thread: OwnedHandle,
}

/// Without a `console`, the standard streams are the null device.
pub fn create(program: &Path, launch: &Launch, console: Option<HPCON>) -> io::Result<Suspended> {
    let (program, line) = command_line(program, launch)?;
    let (program, mut line, cwd) = (wide(program), wide(line), wide(dunce::simplified(&launch.cwd)));
    let mut variables: Vec<_> = launch.env.iter().collect();
    variables.sort_by_cached_key(|(name, _)| name.to_uppercase());
    let env = wide(variables.iter().map(|(name, value)| format!("{name}={value}\0")).collect::<String>() + "\0");

    // One for each stream, as a program may close one and go on using another.
    let open_null = || File::options().read(true).write(true).open("NUL");
    let null_devices = [open_null()?, open_null()?, open_null()?];
    let inherited = null_devices.each_ref().map(File::as_raw_handle);
    // Aligned, and several times what a list of one attribute needs.
    let mut attributes = [0usize; 64];
    let mut startup = STARTUPINFOEXW { lpAttributeList: attributes.as_mut_ptr().cast(), ..Default::default() };
    // Even with a console, or the host's redirected streams would be passed on.
    (startup.StartupInfo.cb, startup.StartupInfo.dwFlags) = (size_of_val(&startup) as u32, STARTF_USESTDHANDLES);
    let mut flags = CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT;
    let (attribute, value, value_size) = match console {
        Some(console) => (PROC_THREAD_ATTRIBUTE_PSEUDOCONSOLE, console as *const _, size_of::<HPCON>()),
        None => {
            let info = &mut startup.StartupInfo;
            [info.hStdInput, info.hStdOutput, info.hStdError] = inherited;
            flags |= CREATE_NO_WINDOW;
            (PROC_THREAD_ATTRIBUTE_HANDLE_LIST, inherited.as_ptr().cast(), size_of_val(&inherited))
        }
    };
    let (list, mut size, mut info) =
        (startup.lpAttributeList, size_of_val(&attributes), PROCESS_INFORMATION::default());
    // SAFETY: the strings end in a NUL, each buffer is passed with its size, and all of them outlive the calls.
    unsafe {
        for handle in inherited {
            succeeded(SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT))?;
        }
        succeeded(InitializeProcThreadAttributeList(list, 1, 0, &mut size))?;
        let updated = UpdateProcThreadAttribute(list, 0, attribute as usize, value, value_size, null_mut(), null());
        let created = succeeded(updated).and_then(|()| {
            succeeded(CreateProcessW(
                program.as_ptr(),
                line.as_mut_ptr(),
                null(),
                null(),
                console.is_none().into(),
                flags,
                env.as_ptr().cast(),
                cwd.as_ptr(),
                &startup.StartupInfo,
                &mut info,
            ))
        });
        DeleteProcThreadAttributeList(list);
        created?;
    }
    // SAFETY: the call above has just opened both handles.
    unsafe { Ok(Suspended { pid: info.dwProcessId, process: owned(info.hProcess)?, thread: owned(info.hThread)? }) }
}

fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

/// The program to run, and the line from which it gets `launch.args` back.
fn command_line(program: &Path, launch: &Launch) -> io::Result<(PathBuf, String)> {
    let args = launch.args.iter().map(|arg| arg.to_string_lossy());
    let words: Vec<_> = [program.to_string_lossy().replace('/', r"\").into()].into_iter().chain(args).collect();
    let is_batch =
        program.extension().is_some_and(|end| end.eq_ignore_ascii_case("cmd") || end.eq_ignore_ascii_case("bat"));
    let line = words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ");
    if !is_batch {
        return Ok((program.into(), line));
    }
    if words.iter().any(|word| word.contains(['"', '%', '\r', '\n'])) {
        let cause = "cmd.exe would not pass an argument with a quote, a percent sign or a line break as it is";
        return Err(io::Error::new(io::ErrorKind::InvalidInput, cause));
    }
    let windows = PathBuf::from(std::env::var_os("SystemRoot").unwrap_or_else(|| r"C:\Windows".into()));
    Ok((windows.join(r"System32\cmd.exe"), format!("cmd.exe /d /v:off /s /c \"{line}\"")))
}

/// By the C runtime's rules. Only plain words go bare, since cmd.exe and MSYS2 act on most punctuation.
fn quote(word: &str) -> String {
    if !word.is_empty() && word.chars().all(|letter| letter.is_ascii_alphanumeric() || r"-_./:\+".contains(letter)) {
        return word.into();
    }
    let (mut quoted, mut backslashes) = (String::from('"'), 0);
    for letter in word.chars() {
        if letter == '"' {
            quoted += &r"\".repeat(backslashes + 1);
        }
        backslashes = if letter == '\\' { backslashes + 1 } else { 0 };
        quoted.push(letter);
    }
    quoted + &r"\".repeat(backslashes) + "\""
}
