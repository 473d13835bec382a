//! The other paths under which a file shows through bind mounts, as all of a WSL distribution does below `/mnt`.

use std::{
    ffi::OsString,
    io,
    os::unix::ffi::OsStringExt,
    path::{Path, PathBuf},
};

struct Mount {
    device: Vec<u8>,
    /// The folder of its file system that it shows.
    root: PathBuf,
    point: PathBuf,
}

pub struct Mounts(Vec<Mount>);

impl Mounts {
    pub fn read() -> io::Result<Self> {
        std::fs::read("/proc/self/mountinfo").map(|table| Self::parse(&table))
    }

    fn parse(table: &[u8]) -> Self {
        let mount = |line: &[u8]| {
            let mut fields = line.split(|byte| *byte == b' ').skip(2);
            Some(Mount {
                device: fields.next()?.into(),
                root: unescape(fields.next()?),
                point: unescape(fields.next()?),
            })
        };
        Self(table.split(|byte| *byte == b'\n').filter_map(mount).collect())
    }

    /// Where else the real `path`, or something below it, shows.
    pub fn aliases(&self, path: &Path) -> Vec<PathBuf> {
        let holders = self.0.iter().filter_map(|mount| Some((mount, path.strip_prefix(&mount.point).ok()?)));
        let Some((own, rest)) = holders.max_by_key(|(mount, _)| mount.point.as_os_str().len()) else {
            return Vec::new();
        };
        let on_device = own.root.join(rest);
        let alias = |mount: &Mount| match on_device.strip_prefix(&mount.root) {
            Ok(rest) => Some(mount.point.join(rest)),
            Err(_) => mount.root.starts_with(&on_device).then(|| mount.point.clone()),
        };
        self.0
            .iter()
            .filter(|mount| mount.device == own.device)
            .filter_map(alias)
            .filter(|alias| alias != path)
            .collect()
    }
}

/// The table has `\040` for a space.
fn unescape(field: &[u8]) -> PathBuf {
    let mut parts = field.split(|byte| *byte == b'\\');
    let mut bytes = parts.next().unwrap_or_default().to_vec();
    for (digits, rest) in parts.filter_map(|part| part.split_at_checked(3)) {
        bytes.push(digits.iter().fold(0u8, |byte, digit| byte << 3 | digit & 7));
        bytes.extend(rest);
    }
    OsString::from_vec(bytes).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_a_path_under_each_mount_that_shows_it() {
        let mounts = Mounts::parse(
            b"1 0 8:1 / / rw\n2 1 8:2 /@home /home rw\n3 1 8:2 / /mnt/my\\040disk rw\n\
              4 1 8:2 /@home/me/.ssh/key /run/key rw\n5 1 8:2 /@home/me/project /work rw\n6 1 8:3 / /other rw\n",
        );
        let aliases = mounts.aliases(Path::new("/home/me/.ssh"));
        assert_eq!(aliases, [Path::new("/mnt/my disk/@home/me/.ssh"), Path::new("/run/key")]);
        assert!(mounts.aliases(Path::new("/etc/key")).is_empty());
    }
}
