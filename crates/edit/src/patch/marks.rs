//! The lines at which a patch, or its part for one file, starts and ends.

pub const BEGIN: &str = "*** Begin Patch";
pub const END: &str = "*** End Patch";
pub const GIT_HEADER: &str = "diff --git ";

pub fn starts_envelope(line: &str) -> bool {
    line.trim() == BEGIN
}

/// Whether a line starts an envelope's part for one file.
pub fn is_section(line: &str) -> bool {
    ["*** Add File:", "*** Update File:", "*** Delete File:"].iter().any(|start| line.trim_start().starts_with(start))
}

/// Whether `lines` start with a unified diff's part for one file.
pub fn starts_diff(lines: &[&str]) -> bool {
    has_names(lines) || lines.first().is_some_and(|line| line.starts_with(GIT_HEADER) || is_binary_note(line))
}

pub fn has_names(lines: &[&str]) -> bool {
    matches!(lines, [old, new, ..] if old.starts_with("--- ") && new.starts_with("+++ "))
}

pub fn is_binary_note(line: &str) -> bool {
    line.starts_with("Binary files ") && line.trim_end().ends_with(" differ") || line.starts_with("GIT binary patch")
}
