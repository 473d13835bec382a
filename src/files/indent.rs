//! A uniform change of indentation, from the text that a caller gave to the text in the file.

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Reindent {
    /// Every line has the second start in place of the first.
    Shift(Box<(String, String)>),
    /// The file has a tab for so many spaces.
    ToTabs(usize),
    /// The file has so many spaces for a tab.
    ToSpaces(usize),
}

fn indent(line: &str) -> &str {
    &line[..line.len() - line.trim_start().len()]
}

fn is_blank(line: &str) -> bool {
    line.trim_start().is_empty()
}

impl Reindent {
    /// The one change that gives each line of `given` the indentation of its line in `found`.
    pub fn between(given: &[&str], found: &[&str]) -> Option<Self> {
        let pairs = given.iter().zip(found).filter(|(line, _)| !is_blank(line));
        let pairs = pairs.map(|(given, found)| (indent(given), indent(found)));
        let Some((from, to)) = pairs.clone().find(|(from, to)| from != to) else {
            return Some(Self::Shift(Box::default()));
        };
        let all = |text: &str, byte: u8| !text.is_empty() && text.bytes().all(|each| each == byte);
        let ratio = |spaces: &str, tabs: &str| {
            let width = (all(spaces, b' ') && all(tabs, b'\t')).then(|| spaces.len() / tabs.len());
            width.filter(|width| (2..=8).contains(width))
        };
        let shared = from.chars().rev().zip(to.chars().rev()).take_while(|(one, other)| one == other);
        let shared: usize = shared.map(|(character, _)| character.len_utf8()).sum();
        let shift = Self::Shift(Box::new((from[..from.len() - shared].into(), to[..to.len() - shared].into())));
        let candidates = [ratio(from, to).map(Self::ToTabs), ratio(to, from).map(Self::ToSpaces), Some(shift)];
        let fits = |change: &Self| pairs.clone().all(|(from, to)| change.of(from).is_some_and(|changed| changed == to));
        candidates.into_iter().flatten().find(fits)
    }

    fn of(&self, indent: &str) -> Option<String> {
        match self {
            Self::Shift(shift) => indent.strip_prefix(&shift.0).map(|rest| format!("{}{rest}", shift.1)),
            Self::ToTabs(width) => Some(indent.replace(&" ".repeat(*width), "\t")),
            Self::ToSpaces(width) => Some(indent.replace('\t', &" ".repeat(*width))),
        }
    }

    /// `None` if a line has less indentation than is to be taken from it.
    pub fn apply(&self, text: &str) -> Option<String> {
        let mut changed = String::with_capacity(text.len());
        for line in text.split_inclusive('\n') {
            if is_blank(line) {
                changed.push_str(line);
            } else {
                changed.push_str(&self.of(indent(line))?);
                changed.push_str(line.trim_start());
            }
        }
        Some(changed)
    }
}
