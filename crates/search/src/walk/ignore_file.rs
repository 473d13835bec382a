//! The rules of one ignore file, matched as git matches them.

use std::collections::HashMap;

use gix_glob::{
    Pattern,
    pattern::{Case, Mode},
    wildmatch,
};
use natives_base::{Error, Result};

/// Each is tried on every entry.
const MAX_WILDCARD_RULES: usize = 50_000;

/// The line of a rule, and whether it ignores. The last line that matches decides.
type Decision = (usize, bool);
/// For each text, the decision for a file and for a folder.
type PlainRules = HashMap<Vec<u8>, [Option<Decision>; 2]>;

pub struct IgnoreFile {
    case: Case,
    /// The rules without wildcards: for a name, and for a whole path.
    plain: [PlainRules; 2],
    /// Last line first, each with the bytes that a name needs to match it.
    wildcards: Vec<(u64, usize, Pattern)>,
}

impl IgnoreFile {
    /// `path` names the file in an error.
    pub fn parse(source: &[u8], ignore_case: bool, path: &str) -> Result<Self> {
        let case = if ignore_case { Case::Fold } else { Case::Sensitive };
        let mut file = Self { case, plain: Default::default(), wildcards: Vec::new() };
        for (mut pattern, line, _) in gix_ignore::parse(encoding_rs::UTF_8.decode(source).0.as_bytes(), false) {
            let is_for_name = pattern.mode.contains(Mode::NO_SUB_DIR) && !pattern.mode.contains(Mode::ABSOLUTE);
            if pattern.first_wildcard_pos.is_some() {
                file.wildcards.push((needed_bytes(&pattern.text), line, pattern));
            } else {
                if ignore_case {
                    pattern.text.make_ascii_lowercase();
                }
                let (decision, is_for_folders) =
                    (Some((line, !pattern.is_negative())), pattern.mode.contains(Mode::MUST_BE_DIR));
                let decisions = file.plain[usize::from(!is_for_name)].entry(pattern.text.into()).or_default();
                decisions[usize::from(is_for_folders)..].fill(decision);
            }
            if file.wildcards.len() > MAX_WILDCARD_RULES {
                return Err(Error::limit(format!(
                    "Failed to search: {path} has more than {MAX_WILDCARD_RULES} rules with wildcards; set `gitignore: false`"
                )));
            }
        }
        file.wildcards.reverse();
        Ok(file)
    }

    pub fn is_empty(&self) -> bool {
        self.wildcards.is_empty() && self.plain.iter().all(HashMap::is_empty)
    }

    /// `None` if no rule matches. `path` is relative to the file's folder.
    pub fn ignores(&self, path: &str, is_dir: bool) -> Option<bool> {
        let name_start = path.rfind('/').map(|slash| slash + 1);
        let name = &path.as_bytes()[name_start.unwrap_or(0)..];
        let look_up = |(rules, text): (&PlainRules, &[u8])| match self.case {
            Case::Fold => rules.get(&text.to_ascii_lowercase())?[usize::from(is_dir)],
            Case::Sensitive => rules.get(text)?[usize::from(is_dir)],
        };
        let plain = self.plain.iter().zip([name, path.as_bytes()]).filter_map(look_up).max();
        let lacks = !byte_set(name);
        let wildcard = self.wildcards.iter().find(|(needed, _, pattern)| {
            needed & lacks == 0
                && pattern.matches_repo_relative_path(
                    path.into(),
                    name_start,
                    Some(is_dir),
                    self.case,
                    wildmatch::Mode::NO_MATCH_SLASH_LITERAL,
                )
        });
        plain.max(wildcard.map(|(_, line, pattern)| (*line, !pattern.is_negative()))).map(|(_, ignores)| ignores)
    }
}

/// Bytes may share a bit, and both cases of a letter do.
fn byte_set(text: &[u8]) -> u64 {
    text.iter().fold(0, |set, byte| set | 1 << (byte.to_ascii_uppercase() & 63))
}

/// The plain bytes of a rule's last name. A class or an escape makes it unsure where that starts.
fn needed_bytes(rule: &[u8]) -> u64 {
    let name = rule.rsplit(|byte| *byte == b'/').next().unwrap_or_default();
    let is_plain = |byte: &u8| !b"[\\".contains(byte);
    let sure = if name.len() == rule.len() || rule.iter().all(is_plain) { name } else { &[] };
    let before_class = sure.split(|byte| !is_plain(byte)).next().unwrap_or_default();
    before_class.split(|byte| b"*?".contains(byte)).fold(0, |set, part| set | byte_set(part))
}
