//! Linux's process table.

use std::{fs, io::Read};

#[derive(Debug, Clone, Copy)]
pub struct Process {
    pub pid: u32,
    pub parent: u32,
    pub session: u32,
    /// In clock ticks since boot. With the pid, it names one process for good.
    pub started: u64,
    /// Changes when it executes another program.
    pub name: [u8; 16],
    pub is_zombie: bool,
}

pub fn table() -> Vec<Process> {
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
    })
}
