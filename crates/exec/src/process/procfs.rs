//! Linux's process table.

use std::{
    fs,
    io::{ErrorKind, Read},
    path::Path,
    sync::LazyLock,
};

use super::Process;

const PF_FORKNOEXEC: u32 = 0x40;

/// Whether `/proc` is there and shows the ids that we would signal. A sandbox may show those of the system around it.
pub fn is_usable() -> bool {
    static IS_USABLE: LazyLock<bool> = LazyLock::new(|| {
        let own = format!("{}/task/{}", std::process::id(), super::probe::thread_id());
        let status = fs::read_to_string("/proc/self/status");
        let is_nested = |line: &str| line.starts_with("NSpid:") && line.split_whitespace().count() > 2;
        // The link alone must do for a host that has no free descriptor.
        fs::read_link("/proc/thread-self").is_ok_and(|path| path == Path::new(&own))
            && status.map_or_else(
                |cause| cause.kind() != ErrorKind::PermissionDenied,
                |status| !status.lines().any(is_nested),
            )
    });
    *IS_USABLE
}

/// What follows `label` on a line of one of a process's files.
pub fn field(pid: u32, file: &str, label: &str) -> Option<String> {
    let text = is_usable().then(|| fs::read(format!("/proc/{pid}/{file}")))?.ok()?;
    String::from_utf8_lossy(&text).lines().find_map(|line| Some(line.strip_prefix(label)?.trim().to_owned()))
}

pub fn processes() -> Vec<Process> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| find(entry.file_name().to_str()?.parse().ok()?)).collect()
}

pub fn find(pid: u32) -> Option<Process> {
    let mut stat = [0; 1024];
    let length = fs::File::open(format!("/proc/{pid}/stat")).ok()?.read(&mut stat).ok()?;
    // The name before the last bracket may hold anything.
    let after_name = stat[..length].rsplit(|byte| *byte == b')').next()?;
    let fields: Vec<&str> = std::str::from_utf8(after_name).ok()?.split_ascii_whitespace().take(20).collect();
    let mut name = [0; 16];
    let inside = stat[..length - after_name.len()].iter().skip_while(|byte| **byte != b'(');
    name.iter_mut().zip(inside).for_each(|(slot, byte)| *slot = *byte);
    Some(Process {
        name,
        pid,
        parent: fields.get(1)?.parse().ok()?,
        session: fields.get(3)?.parse().ok()?,
        started: fields.get(19)?.parse().ok()?,
        // A leader that has exited shows as a zombie while its other threads run.
        is_zombie: fields[0] == "Z" && fields[17] == "1",
        is_fork: fields[6].parse::<u32>().ok()? & PF_FORKNOEXEC != 0,
    })
}
