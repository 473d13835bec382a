//! File names in the headers of unified diffs.

/// A name in C's quotes, as git writes one, and what follows it.
fn unquote(text: &str) -> Option<(String, &str)> {
    let text = text.strip_prefix('"')?;
    let (mut name, mut bytes) = (Vec::new(), text.bytes().enumerate());
    loop {
        let byte = match bytes.next()? {
            (at, b'"') => return Some((String::from_utf8(name).ok()?, &text[at + 1..])),
            (_, b'\\') => match bytes.next()? {
                (at, b'0'..=b'3') => {
                    bytes.nth(1)?;
                    u8::from_str_radix(text.get(at..at + 3)?, 8).ok()?
                }
                (_, escape @ (b'"' | b'\\')) => escape,
                (_, letter) => 7 + b"abtnvfr".iter().position(|each| *each == letter)? as u8,
            },
            (_, byte) => byte,
        };
        name.push(byte);
    }
}

/// The name after `---`, `+++` or `rename from`. A tab and a time may follow it.
pub fn name(text: &str) -> Option<String> {
    if text.starts_with('"') {
        return unquote(text).map(|(name, _)| name);
    }
    let name = text.split_once('\t').map_or(text.trim(), |(name, _)| name);
    (!name.is_empty()).then(|| name.into())
}

/// Whether a header stands for no file: `/dev/null`, or the time 0 of `diff -N` in some zone.
pub fn is_absent(text: &str) -> bool {
    let (name, time) = text.split_once('\t').unwrap_or((text, ""));
    let zero = || {
        let mut parts = time.split(' ');
        let (day, clock, zone) = (parts.next()?, parts.next()?, parts.next()?.parse::<i32>().ok()?);
        let minutes = clock.get(..2)?.parse::<i32>().ok()? * 60 + clock.get(3..5)?.parse::<i32>().ok()?;
        let day = ["1969-12-31", "1970-01-01"].iter().position(|each| *each == day)? as i32 - 1;
        let is_whole_minute = clock.get(5..)?.chars().all(|each| matches!(each, ':' | '0' | '.'));
        Some(is_whole_minute && day * 1440 + minutes == zone / 100 * 60 + zone % 100)
    };
    name.trim() == "/dev/null" || zero() == Some(true)
}

pub fn without_first_folder(name: &str) -> Option<&str> {
    name.split_once('/').map(|(_, rest)| rest)
}

/// The one name of `diff --git a/name b/name`, whatever the prefixes. Spaces in it are not quoted.
pub fn of_git_header(text: &str) -> Option<String> {
    let common = |old: &str, new: &str| match old == new {
        true => Some(new.to_owned()),
        false => without_first_folder(new).filter(|name| without_first_folder(old) == Some(name)).map(String::from),
    };
    if let Some((old, rest)) = unquote(text) {
        return common(&old, &name(rest.trim_start())?);
    }
    // A path is at most a few kilobytes, which bounds the tries.
    text.match_indices(' ').take(4096).find_map(|(at, _)| common(&text[..at], &text[at + 1..]))
}
