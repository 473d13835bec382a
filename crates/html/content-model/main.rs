//! Lets `fit.py` see pages as `extractContent` does. Each line of input is a request in JSON, and gets a line in reply.
//!
//! | request                | reply                                                                   |
//! | ---------------------- | ----------------------------------------------------------------------- |
//! | `{ html, omit }`       | adds a page without the blocks `omit`, and gives the text of each block |
//! | `{ page, scores, to }` | appends each block's features to the file `to`, as 32-bit floats        |
//! | `{ page, scores }`     | gives the Markdown that those scores select                             |

use std::{error::Error, fs::File, io::Write};

use natives_html::{Html, TrainingPage};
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
    let mut pages = Vec::new();
    for line in std::io::stdin().lines() {
        let Request { html, omit, page, scores, to } = serde_json::from_str(&line?)?;
        if let Some(html) = html {
            let page = TrainingPage::new(&Html::Text(html), &omit, token)?;
            println!("{}", json!(page.block_texts()));
            pages.push(page);
        } else if let Some(path) = to {
            let bytes: Vec<_> = pages[page].features(scores, token)?.into_iter().flat_map(f32::to_le_bytes).collect();
            File::options().append(true).create(true).open(path)?.write_all(&bytes)?;
            println!("null");
        } else {
            println!("{}", json!({ "markdown": pages[page].markdown(scores, token)? }));
        }
    }
    Ok(())
}
