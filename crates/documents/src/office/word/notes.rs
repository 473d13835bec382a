//! Footnotes and endnotes, counted together in the order of their marks, and comments.

use std::{collections::HashMap, rc::Rc};

use natives_base::Result;

use super::story::{Paragraph, Story};
use crate::office::{
    blocks::{flatten, labelled},
    inline::{Note, Span},
    package::{Part, Relationships},
    tree::Element,
};

enum Entry<'a> {
    Unread(Element<'a>, &'a Relationships),
    Read(Rc<Note>),
}

#[derive(Default)]
pub struct Notes<'a> {
    /// By the element's name, and then by its id.
    entries: HashMap<&'a str, HashMap<&'a str, Entry<'a>>>,
    note_count: usize,
    comment_count: usize,
}

impl<'a> Notes<'a> {
    pub fn of(parts: &'a [Option<Part>]) -> Self {
        let mut notes = Self::default();
        for part in parts.iter().flatten() {
            for (note, id) in part.root().children().filter_map(|note| Some((note, note.attribute("id")?))) {
                notes.entries.entry(note.name()).or_default().insert(id, Entry::Unread(note, &part.relationships));
            }
        }
        notes
    }
}

impl Story<'_, '_> {
    pub fn refer_to_note(&mut self, reference: Element, paragraph: &mut Paragraph) -> Result<()> {
        let kind = reference.name().trim_end_matches("Reference");
        let notes = &mut self.notes;
        let entry = notes.entries.get_mut(kind).and_then(|entries| entries.get_mut(reference.attribute("id")?));
        let Some(entry) = entry else { return Ok(()) };
        let note = match entry {
            Entry::Read(note) => note.clone(),
            Entry::Unread(element, relationships) => {
                let text = flatten(Story::new(self.shared, relationships).blocks(*element)?);
                Rc::new(if kind == "comment" {
                    notes.comment_count += 1;
                    let author = element.attribute("author").filter(|author| !author.is_empty());
                    let title = author.map_or("Comment:".into(), |author| format!("Comment by {author}:"));
                    Note { label: format!("c{}", notes.comment_count), text: labelled(&title, text) }
                } else {
                    notes.note_count += 1;
                    Note { label: notes.note_count.to_string(), text }
                })
            }
        };
        *entry = Entry::Read(note.clone());
        paragraph.text.spans.push(Span::Note(note));
        Ok(())
    }
}
