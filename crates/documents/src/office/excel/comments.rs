//! The notes and threads of comments on a sheet's cells.

use std::collections::HashSet;

use natives_base::Result;

use crate::office::{
    blocks::Block,
    package::{Package, Part, Relationships},
    tree::Element,
    xml::decode_escapes,
};

pub fn read(package: &Package, sheet: &Relationships) -> Result<Option<Block>> {
    let (threads, notes) = (package.related(sheet, "threadedComment")?, package.related(sheet, "comments")?);
    let (threads, notes) = (entries(&threads, "threadedComment"), entries(&notes, "comment"));
    // Excel repeats each thread as a note, under a long warning for its older versions.
    let threaded: HashSet<_> = threads.iter().map(|(cell, _)| *cell).collect();
    let all = notes.iter().filter(|(cell, _)| !threaded.contains(cell)).chain(&threads);
    let item = |(cell, text): &(&str, String)| Block::Item {
        depth: (0, 0),
        number: None,
        text: format!("{cell}: {}", decode_escapes(text.trim())).as_str().into(),
    };
    let items: Vec<_> = all.map(item).collect();
    Ok((!items.is_empty()).then_some(Block::Aside("Comments", items)))
}

/// The cell and the text of each.
fn entries<'a>(part: &'a Option<Part>, name: &str) -> Vec<(&'a str, String)> {
    let text_of = |text: Element<'a>| {
        let runs = text.children().filter_map(|run| if run.name() == "r" { run.child("t") } else { Some(run) });
        [text].into_iter().chain(runs.filter(|run| run.name() == "t")).map(Element::text).collect()
    };
    let comments = part.iter().flat_map(|part| part.root().find_all(name));
    comments.filter_map(|comment| Some((comment.attribute("ref")?, text_of(comment.child("text")?)))).collect()
}
