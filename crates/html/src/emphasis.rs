//! Chooses delimiters for emphasis. Whether `*` opens or closes depends on its neighbours, so each choice is checked
//! against CommonMark's flanking rules. Where none would work, as in `**注意：**文`, the span is written as HTML.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Emphasis,
    Strong,
    Strikethrough,
    Superscript,
    Subscript,
}

/// The opening and the closing markup.
pub type Markup = (&'static str, &'static str);

/// What stands beside a delimiter.
#[derive(Clone, Copy)]
pub enum Neighbour {
    /// White space, or the end of a line.
    Space,
    Character(char),
    /// Markup, which is always punctuation. It is empty while it has not been chosen.
    Markup(&'static str),
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Space,
    Punctuation,
    Word,
}

impl Neighbour {
    /// Renderers disagree on symbols and emoji, so a choice has to work in either class.
    fn classes(self) -> &'static [Class] {
        match self {
            Self::Space => &[Class::Space],
            Self::Markup(_) => &[Class::Punctuation],
            Self::Character('\u{b}' | '\u{85}' | '\u{2028}' | '\u{2029}' | '\u{feff}') => &[Class::Space, Class::Word],
            Self::Character(character) if character.is_whitespace() => &[Class::Space],
            Self::Character(character) if is_punctuation(character) => &[Class::Punctuation],
            Self::Character(character) if character.is_alphanumeric() => &[Class::Word],
            Self::Character(_) => &[Class::Punctuation, Class::Word],
        }
    }

    fn would_merge_with(self, delimiter: &str) -> bool {
        matches!(self, Self::Markup(markup) if markup.starts_with(&delimiter[..1]))
    }
}

fn is_punctuation(character: char) -> bool {
    character.is_ascii_punctuation()
        || matches!(character, '\u{2010}'..='\u{2027}' | '\u{3008}'..='\u{3011}')
        || "«»¡¿§¶·、。！（），：；？".contains(character)
}

/// Whether a delimiter with `outer` on one side can hold a span that begins or ends with `inner`.
fn holds(delimiter: &str, outer: Class, inner: Class) -> bool {
    let flanks = inner == Class::Word || inner == Class::Punctuation && outer != Class::Word;
    flanks && !(delimiter.starts_with('_') && outer == Class::Word)
}

fn always(a: Neighbour, b: Neighbour, test: impl Fn(Class, Class) -> bool) -> bool {
    a.classes().iter().all(|a| b.classes().iter().all(|b| test(*a, *b)))
}

/// `neighbours` are those before and after the opening delimiter, then those before and after the closing one.
pub fn choose(style: Style, neighbours: [Neighbour; 4], enclosing: &[&'static str]) -> Markup {
    let (delimiters, html): (&[&str], Markup) = match style {
        Style::Emphasis => (&["*", "_"], ("<em>", "</em>")),
        Style::Strong => (&["**", "__"], ("<strong>", "</strong>")),
        Style::Strikethrough => (&["~~"], ("<del>", "</del>")),
        Style::Superscript => (&[], ("<sup>", "</sup>")),
        Style::Subscript => (&[], ("<sub>", "</sub>")),
    };
    let [before, first, last, after] = neighbours;
    let works = |delimiter: &&&str| {
        let holds = |outer, inner| holds(delimiter, outer, inner);
        !neighbours.iter().any(|neighbour| neighbour.would_merge_with(delimiter))
            && always(before, first, holds)
            && always(after, last, holds)
            // The opening one must not be able to close a span around it instead.
            && (!enclosing.contains(delimiter) || always(first, before, |outer, inner| !holds(outer, inner)))
    };
    delimiters.iter().find(works).map_or(html, |delimiter| (delimiter, delimiter))
}
