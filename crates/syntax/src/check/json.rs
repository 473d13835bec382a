//! JSON, which is strict but for the files that have comments by custom.

use std::path::Path;

use serde::de::IgnoredAny;

use super::fault::Fault;

/// Its first error.
pub fn fault(text: &str, path: &Path) -> Option<Fault> {
    let mut stripped = Vec::new();
    let mut bytes = text.as_bytes();
    if has_comments(path) {
        stripped.extend_from_slice(bytes);
        // It fails at a lone `/`, which it has blanked by then.
        if json_strip_comments::strip_slice(&mut stripped).is_err() {
            let slash = stripped.iter().zip(bytes).rposition(|(kept, byte)| kept != byte).unwrap_or(0);
            return Some(Fault::unexpected(text.floor_char_boundary(slash), "/"));
        }
        // These files may be empty.
        bytes = Some(&stripped[..]).filter(|bytes| !bytes.trim_ascii().is_empty())?;
    }
    // Unlike a `Value`, this takes any depth without recursion.
    let error = serde_json::from_slice::<IgnoredAny>(bytes).err()?;
    if error.is_eof() {
        return Some(Fault::new(text.trim_ascii_end().len(), "unexpected end of the text"));
    }
    let line_start = memchr::memchr_iter(b'\n', bytes).take(error.line() - 1).last().map_or(0, |at| at + 1);
    let at = text.floor_char_boundary((line_start + error.column()).saturating_sub(1));
    let before = bytes[..at].trim_ascii_end();
    Some(match (before.last(), &bytes[at..]) {
        (Some(b','), [b']' | b'}', ..]) => Fault::new(before.len() - 1, "JSON allows no trailing comma"),
        (_, [b'/', b'/' | b'*', ..]) => Fault::new(at, "JSON allows no comments"),
        _ => {
            let message = error.to_string().replace('`', "\"");
            Fault::new(at, message.rsplit_once(" at line ").map_or(&*message, |(problem, _)| problem))
        }
    })
}

fn has_comments(path: &Path) -> bool {
    const STARTS: [&str; 4] = ["tsconfig", "jsconfig", "api-extractor", "appsettings"];
    const ENDS: [&str; 6] =
        [".jsonc", "tsconfig.json", "devcontainer.json", "rc.json", "language-configuration.json", "-color-theme.json"];
    const NAMES: [&str; 9] = [
        "deno.json",
        "tslint.json",
        "typedoc.json",
        "tsdoc.json",
        "turbo.json",
        "rush.json",
        "nx.json",
        "cspell.json",
        "launchsettings.json",
    ];
    const FOLDERS: [&str; 3] = [".vscode", ".devcontainer", ".zed"];
    let name_of = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let name = name_of(path);
    STARTS.iter().any(|start| name.starts_with(start))
        || ENDS.iter().any(|end| name.ends_with(end))
        || NAMES.contains(&&*name)
        || path.parent().is_some_and(|folder| FOLDERS.contains(&&*name_of(folder)))
}

/// Whether the line of `at` has a placeholder that some program fills in before the file is read as JSON.
pub fn is_template(text: &str, at: usize) -> bool {
    let start = text[..at].rfind('\n').map_or(0, |line_break| line_break + 1);
    let line = text[start..].lines().next().unwrap_or("");
    ["{{", "{%", "<%"].iter().any(|mark| line.contains(mark)) || text[at..].starts_with(['$', '@', '%'])
}
