//! What indentation and punctuation say about a text's blocks, in any language.
//!
//! These are guesses. They only tell whether a caller's text has a second reading, which leads to a refusal.

const TAB_WIDTH: usize = 8;
/// Enough to see how a file is indented.
const MAX_SAMPLED_LINES: usize = 10_000;
const MAX_BLANK_LINES: usize = 100;

const OPENING_ENDS: &[&str] =
    &[":", "=", "=>", "->", "&&", "||", " +", " -", " |", " >", " |-", " >-", " |+", "\\", " do", " then"];
const OPENING_WORDS: &[&str] = &["if", "else", "elif", "for", "while", "def", "class", "module", "do", "case", "when"];
const CONTINUING_STARTS: &[&str] = &[".", "?", ":", "&&", "||", "+ ", "| "];
const EMPTY_TAGS: &[&str] = &["", "br", "hr", "img", "input", "link", "meta", "source"];
const DIRECTIVES: &[&str] = &["#if", "#el", "#endif", "#define", "#undef", "#include", "#pragma"];
const CLOSING_WORDS: &[&str] = &["end", "fi", "done", "esac", "else", "elif", "except", "finally", "rescue", "ensure"];

pub fn indent(line: &str) -> &str {
    &line[..line.len() - line.trim_start().len()]
}

pub fn is_blank(line: &str) -> bool {
    line.trim_start().is_empty()
}

fn columns(text: &str) -> usize {
    text.chars().fold(0, |column, each| column + if each == '\t' { TAB_WIDTH - column % TAB_WIDTH } else { 1 })
}

/// The column at which a line's text starts.
pub fn depth(line: &str) -> usize {
    columns(indent(line))
}

pub fn first_word(line: &str) -> &str {
    line.trim_start().split(|each: char| !each.is_alphanumeric() && each != '_').next().unwrap_or("")
}

/// How a text is indented.
#[derive(Clone, Copy)]
pub struct Style {
    /// The columns by which a line is most often indented further.
    pub unit: usize,
    /// Some line has tabs, and then spaces.
    pub aligns_after_tabs: bool,
}

impl Style {
    pub fn of(lines: &[&str]) -> Self {
        let (mut counts, mut above, mut aligns_after_tabs) = ([0; TAB_WIDTH + 1], 0, false);
        for line in lines.iter().take(MAX_SAMPLED_LINES).filter(|line| !is_blank(line)) {
            let step = depth(line).saturating_sub(std::mem::replace(&mut above, depth(line)));
            if (2..=TAB_WIDTH).contains(&step) {
                counts[step] += 1;
            }
            aligns_after_tabs |= indent(line).contains("\t  ");
        }
        Self { unit: (2..=TAB_WIDTH).rev().max_by_key(|step| counts[*step]).unwrap_or(TAB_WIDTH), aligns_after_tabs }
    }
}

/// The first of some neighbouring lines that is not blank.
pub fn nearest<'a>(lines: impl IntoIterator<Item = &'a &'a str>) -> Option<&'a str> {
    lines.into_iter().take(MAX_BLANK_LINES).copied().find(|line| !is_blank(line))
}

fn starts_with_any(line: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| line.trim_start().starts_with(start))
}

/// Of C's preprocessor. At the left edge it belongs to any block.
pub fn is_directive(line: &str) -> bool {
    line.starts_with('#') && starts_with_any(line, DIRECTIVES)
}

pub fn is_comment(line: &str) -> bool {
    starts_with_any(line, &["# ", "//", "/*", "* ", "-- "]) || is_directive(line)
}

/// Whether the text below line `at` is indented further. A brace or `where` on a line of its own belongs to the line above.
pub fn has_block(lines: &[&str], at: usize) -> bool {
    let is_aside =
        |line: &str| matches!(line.trim(), "{" | "where") || is_comment(line) && depth(line) <= depth(lines[at]);
    nearest(lines[at + 1..].iter().take(MAX_BLANK_LINES).filter(|line| !is_aside(line)))
        .is_some_and(|below| depth(below) > depth(lines[at]))
}

/// The offsets of the brackets that `text` leaves open.
pub fn open_brackets(text: &str) -> Vec<usize> {
    let mut open = Vec::new();
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'(' | b'[' | b'{' => open.push(at),
            b')' | b']' | b'}' => drop(open.pop()),
            _ => {}
        }
    }
    open
}

/// The columns at which the line below `line` may start, if it goes on with what `line` has opened.
pub fn inner_depths(line: &str, unit: usize) -> [Option<usize>; 3] {
    let aligned = open_brackets(line).pop().filter(|at| !is_blank(&line[at + 1..])).map(|at| columns(&line[..=at]));
    let in_item =
        item_mark(line).map(|_| depth(line) + 2 + if line.trim_end().ends_with([':', '|', '>']) { unit } else { 0 });
    [Some(depth(line) + unit), aligned, in_item]
}

fn item_mark(line: &str) -> Option<char> {
    let mut characters = line.trim_start().chars();
    characters.next().filter(|mark| matches!(mark, '-' | '*') && characters.next() == Some(' '))
}

/// Whether `next` is likely to be indented further than `line`.
pub fn opens(line: &str, next: &str) -> bool {
    let before_comment = [" # ", " // "].iter().filter_map(|mark| line.trim().find(mark)).min();
    let (line, next) = (before_comment.map_or(line.trim(), |end| line.trim()[..end].trim_end()), next.trim());
    let (statement, is_ended) = (line.trim_start_matches(['}', ' ']), line.ends_with([';', '}', ',']));
    let word = first_word(statement);
    let is_keyword = OPENING_WORDS.contains(&word) && !statement[word.len()..].starts_with(": ");
    let is_continued = starts_with_any(next, CONTINUING_STARTS) && !starts_with_any(next, &["..", "./"]);
    let is_tag = line.strip_prefix('<').is_some_and(|tag| !EMPTY_TAGS.contains(&first_word(tag)));
    let names_yaml_block = line.rsplit_once(": &").is_some_and(|(_, name)| !name.contains(' '));
    !open_brackets(line).is_empty()
        || OPENING_ENDS.iter().any(|end| line.ends_with(end))
        || !is_ended && (is_keyword || names_yaml_block || is_continued && !starts_with_any(line, CONTINUING_STARTS))
        || item_mark(line).is_some_and(|mark| !next.starts_with(mark))
        || is_tag && !line.contains("</") && !line.contains("/>")
}

/// Whether `next` is indented as `line` leads one to expect.
pub fn follows(line: &str, next: &str, unit: usize) -> bool {
    if opens(line, next) { inner_depths(line, unit).contains(&Some(depth(next))) } else { depth(next) == depth(line) }
}

pub fn closes(line: &str) -> bool {
    let line = line.trim_start();
    line.starts_with([')', ']', '}']) || line.starts_with("</") || CLOSING_WORDS.contains(&first_word(line))
}
