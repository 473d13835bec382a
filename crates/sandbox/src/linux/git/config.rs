//! Compares two versions of a config file.

use std::collections::HashSet;

use gix_config::parse::{EventRef, Events};

use super::harmless::is_harmless;

/// The parser takes many times the size of its input.
const MAX_BYTES: usize = 1 << 20;

#[derive(Clone, Default)]
pub struct Entry {
    /// In lower case, as is the key.
    pub section: String,
    pub subsection: Option<Vec<u8>>,
    pub key: String,
    /// A key with no `=` has none, and means true.
    pub value: Option<Vec<u8>>,
    /// The value as it was written.
    text: Vec<u8>,
}

impl Entry {
    fn meaning(&self) -> (&str, Option<&[u8]>, &str, Option<&[u8]>) {
        (&self.section, self.subsection.as_deref(), &self.key, self.value.as_deref())
    }

    /// Where an entry spans lines, git's parser and ours might disagree on where the next begins.
    fn is_on_one_line(&self) -> bool {
        !self.text.contains(&b'\n') && !self.subsection.as_ref().is_some_and(|name| name.contains(&b'\n'))
    }
}

pub enum Verdict {
    /// `is_complete` if it has lost nothing, so is no file that is half written, and can be the new baseline.
    Accept {
        is_complete: bool,
    },
    Restore,
    /// The old guarded entries, with the new harmless ones.
    Merge(Vec<u8>),
}

/// `new` is `None` if it is no readable file. `is_inside` says whether a value may be the `core.worktree`.
pub fn judge(old: Option<&[u8]>, new: Option<&[u8]>, is_inside: &dyn Fn(&[u8]) -> bool) -> Verdict {
    let (Some(old_entries), Some(new_entries)) = (parse(old.unwrap_or_default()), new.and_then(parse)) else {
        return if old == new && new.is_some() { Verdict::Accept { is_complete: false } } else { Verdict::Restore };
    };
    let is_free = |entry: &&Entry| entry.is_on_one_line() && is_harmless(entry, is_inside);
    let (_, old_guarded): (Vec<_>, Vec<_>) = old_entries.iter().partition(is_free);
    let (new_harmless, new_guarded): (Vec<_>, Vec<_>) = new_entries.iter().partition(is_free);
    let is_subset = |some: &[&Entry], all: &[Entry]| {
        let all: HashSet<_> = all.iter().map(Entry::meaning).collect();
        some.iter().all(|entry| all.contains(&entry.meaning()))
    };
    if is_subset(&new_guarded, &old_entries) {
        Verdict::Accept { is_complete: new_entries.len() >= old_entries.len() && is_subset(&old_guarded, &new_entries) }
    } else if old.is_some() && is_subset(&new_harmless, &old_entries) {
        Verdict::Restore
    } else {
        Verdict::Merge(render(new_harmless.into_iter().chain(old_guarded)))
    }
}

pub fn parse(bytes: &[u8]) -> Option<Vec<Entry>> {
    let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
    // Parsers differ on these.
    let has_lone_return = memchr::memchr_iter(b'\r', bytes).any(|at| bytes.get(at + 1) != Some(&b'\n'));
    if has_lone_return || bytes.contains(&0) || bytes.len() > MAX_BYTES {
        return None;
    }
    let (mut entries, mut entry, mut names_length) = (Vec::new(), Entry::default(), 0);
    for event in Events::from_bytes(bytes, None).ok()?.iter() {
        match event {
            EventRef::SectionHeader { name, separator, subsection_name } => {
                let mut full = name.to_ascii_lowercase();
                if let Some(subsection) = subsection_name {
                    let is_dotted = separator.is_some_and(|separator| separator == ".");
                    full.push(b'.');
                    full.extend(if is_dotted { subsection.to_ascii_lowercase() } else { subsection.to_vec() });
                }
                // For git the section ends at the first dot, however the header is written.
                let mut parts = full.splitn(2, |byte| *byte == b'.');
                entry.section = String::from_utf8(parts.next()?.to_vec()).ok()?;
                entry.subsection = parts.next().map(<[u8]>::to_vec);
            }
            EventRef::SectionValueName(key) => {
                (entry.key, entry.value) = (String::from_utf8(key.to_ascii_lowercase()).ok()?, None);
                entry.text.clear();
            }
            EventRef::KeyValueSeparator => entry.value = Some(Vec::new()),
            EventRef::ValueNotDone(part) => entry.text.extend(part.iter().chain(b"\\\n")),
            EventRef::Value(part) | EventRef::ValueDone(part) => {
                entry.text.extend(part.iter());
                if entry.value.is_some() || !entry.text.is_empty() {
                    let is_plain = entry.is_on_one_line();
                    let value = gix_config::value::normalize(&entry.text[..]).to_vec();
                    entry.value = Some(if is_plain { value } else { entry.text.clone() });
                }
                // Each entry has a copy of its header, and a long one must not multiply.
                names_length += 64 + entry.section.len() + entry.subsection.as_ref().map_or(0, Vec::len);
                if names_length > 8 * MAX_BYTES {
                    return None;
                }
                entries.push(entry.clone());
            }
            _ => {}
        }
    }
    Some(entries)
}

fn render<'a>(entries: impl Iterator<Item = &'a Entry>) -> Vec<u8> {
    let (mut text, mut header) = (Vec::new(), None);
    for entry in entries {
        if header.replace((&entry.section, &entry.subsection)) != Some((&entry.section, &entry.subsection)) {
            text.extend(format!("[{}", entry.section).bytes());
            if let Some(subsection) = &entry.subsection {
                text.extend(b" \"");
                for byte in subsection {
                    text.extend(matches!(byte, b'"' | b'\\').then_some(b'\\').into_iter().chain([*byte]));
                }
                text.push(b'"');
            }
            text.extend(b"]\n");
        }
        text.extend(format!("\t{}", entry.key).bytes());
        if entry.value.is_some() {
            text.extend(b" = ".iter().chain(&entry.text));
        }
        text.push(b'\n');
    }
    text
}
