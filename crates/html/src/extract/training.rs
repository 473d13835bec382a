//! A page as `extractContent` sees it, for `content-model/`, which fits the forests.

use natives_base::{CancelToken, Result};

use super::{
    features::{Page, Scored},
    outline::Outline,
    select,
};
use crate::{
    convert::{Settings, convert},
    dom::{Dom, Edit},
    metadata::Metadata,
    page::{self, Html},
};

pub struct TrainingPage {
    dom: Dom,
    outline: Outline,
    metadata: Metadata,
}

/// Where `scores` are not given, the first guess is used.
impl TrainingPage {
    /// The page without the blocks `omit`.
    pub fn new(html: &Html, omit: &[usize], token: &CancelToken) -> Result<Self> {
        let mut dom = page::read(html, token)?;
        let whole = Outline::read(&dom, token)?;
        for leaf in omit.iter().flat_map(|index| &whole.leaves[whole.blocks[*index].leaves.clone()]) {
            dom.remove(leaf.id);
        }
        let (outline, metadata) = (Outline::read(&dom, token)?, Metadata::read(&dom, token)?);
        outline.flatten_layout_tables(&mut dom);
        Ok(Self { dom, outline, metadata })
    }

    pub fn block_texts(&self) -> Vec<&str> {
        self.outline.blocks.iter().map(|block| self.outline.text_of(block)).collect()
    }

    /// The row of each block, one after the other.
    pub fn features(&self, scores: Option<Vec<f32>>, token: &CancelToken) -> Result<Vec<f32>> {
        let page = Page::new(&self.outline, &self.metadata, token)?;
        let scores = scores.unwrap_or_else(|| page.first_guess());
        let (scored, mut row, mut rows) = (Scored::new(&page, &scores), Vec::new(), Vec::new());
        for index in 0..scores.len() {
            scored.describe(index, &mut row);
            rows.extend(&row);
        }
        Ok(rows)
    }

    /// The Markdown that the scores select.
    pub fn markdown(&self, scores: Option<Vec<f32>>, token: &CancelToken) -> Result<String> {
        let page = Page::new(&self.outline, &self.metadata, token)?;
        let kept = select::select(&page, &scores.unwrap_or_else(|| page.first_guess()));
        let settings = Settings { skip_images: true, links_as_text: true, ..Settings::default() };
        convert(&self.dom, &select::dropped_nodes(&page, &kept), &settings, token)
    }
}
