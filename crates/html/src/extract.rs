//! Finds a page's own content. `outline` cuts the page into blocks, `features` describes each, `forest` scores them in
//! two passes, of which the second sees the scores of the first, and `select` decides.

mod cues;
mod features;
mod forest;
mod outline;
mod select;
mod training;

use natives_base::{CancelToken, Result};

pub use self::training::TrainingPage;
use self::{
    features::{Page, Scored},
    outline::Outline,
};
use super::{
    dom::{Dom, NodeSet},
    metadata::Metadata,
};

/// Returns the nodes that are not content. Tables that only lay the page out become plain blocks.
pub fn find_surroundings(dom: &mut Dom, metadata: &Metadata, token: &CancelToken) -> Result<NodeSet> {
    let outline = Outline::read(dom, token)?;
    let page = Page::new(&outline, metadata, token)?;
    let (mut scores, mut row) = (page.first_guess(), Vec::new());
    for forest in forest::PASSES.iter() {
        let scored = Scored::new(&page, &scores);
        let score = |index| {
            token.heartbeat()?;
            scored.describe(index, &mut row);
            Ok(forest.score(&row))
        };
        scores = (0..scores.len()).map(score).collect::<Result<_>>()?;
    }
    outline.flatten_layout_tables(dom);
    Ok(select::dropped_nodes(&page, &select::select(&page, &scores)))
}
