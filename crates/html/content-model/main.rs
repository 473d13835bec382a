//! Lets `fit.py` see pages as `extractContent` does. Each line of input is a request in JSON, and gets a line in reply.
//!
//! | request                | reply                                                                   |
//! | ---------------------- | ----------------------------------------------------------------------- |
//! | `{ html, omit }`       | adds a page without the blocks `omit`, and gives the text of each block |
//! | `{ page, scores, to }` | appends each block's features to the file `to`, as 32-bit floats        |
//! | `{ page, scores }`     | gives the Markdown that those scores select                             |

use std::{error::Error, fs::File, io::Write};

use natives_html::{
    convert::{Settings, convert},
    dom::{Dom, Edit},
    extract::{
        features::{Page, Scored},
        outline::Outline,
        select,
    },
    metadata::Metadata,
    page::{self, Html},
};
use serde::Deserialize;
use serde_json::json;

#[derive(Deserialize)]
struct Request {
    html: Option<String>,
    #[serde(default)]
    omit: Vec<usize>,
    #[serde(default)]
    page: usize,
    /// Without them, the first guess is used.
    scores: Option<Vec<f32>>,
    to: Option<String>,
}

fn main() -> Result<(), Box<dyn Error>> {
    let token = &Default::default();
    let mut pages: Vec<(Dom, Outline, Metadata)> = Vec::new();
    for line in std::io::stdin().lines() {
        let request: Request = serde_json::from_str(&line?)?;
        if let Some(html) = request.html {
            let mut dom = page::read(&Html::Text(html), token)?;
            let whole = Outline::read(&dom, token)?;
            for leaf in request.omit.iter().flat_map(|index| &whole.leaves[whole.blocks[*index].leaves.clone()]) {
                dom.remove(leaf.id);
            }
            let (outline, metadata) = (Outline::read(&dom, token)?, Metadata::read(&dom, token)?);
            outline.flatten_layout_tables(&mut dom);
            println!("{}", json!(outline.blocks.iter().map(|block| outline.text_of(block)).collect::<Vec<_>>()));
            pages.push((dom, outline, metadata));
            continue;
        }
        let (dom, outline, metadata) = &pages[request.page];
        let page = Page::new(outline, metadata, token)?;
        let scores = request.scores.unwrap_or_else(|| page.first_guess());
        if let Some(path) = request.to {
            let (scored, mut row, mut bytes) = (Scored::new(&page, &scores), Vec::new(), Vec::new());
            for index in 0..scores.len() {
                scored.describe(index, &mut row);
                bytes.extend(row.iter().flat_map(|value| value.to_le_bytes()));
            }
            File::options().append(true).create(true).open(path)?.write_all(&bytes)?;
            println!("null");
        } else {
            let kept = select::select(&page, &scores);
            let settings = Settings { skip_images: true, links_as_text: true, ..Settings::default() };
            let markdown = convert(dom, &select::dropped_nodes(&page, &kept), &settings, token)?;
            println!("{}", json!({ "markdown": markdown }));
        }
    }
    Ok(())
}
