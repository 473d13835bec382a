//! `readDocument` and `renderPage`.

use napi::{
    Either, Env,
    bindgen_prelude::{Buffer, PromiseRaw, Utf16String},
};
use napi_derive::napi;
use natives_base::{Error, Result, check, task::off_worker};
use natives_documents::{Bounds, Reader, Selection, Source, Text};

use crate::{call::Call, js, task};

const MAX_INTEGER: usize = 1 << 53;

/// The part of a document to read.
#[napi(object, object_to_js = false)]
pub struct DocumentSelection {
    /// The first and the last page, slide, sheet or cell, counted from 1. The last may lie past the end. Default: all.
    #[napi(ts_type = "readonly [first: number, last: number]")]
    pub pages: Option<Vec<f64>>,
    /// How many characters of those pages' Markdown to skip. Default: 0.
    pub offset: Option<f64>,
    /// Stop reading at this length of `markdown`, and set `next`. At least 2. Default: none.
    pub max_chars: Option<f64>,
}

/// The box that the image of a page fills. With neither side, a page has 150 pixels to the inch.
#[napi(object, object_to_js = false)]
pub struct PageBounds {
    /// The greatest width, in pixels. At most 5,000 are used.
    pub max_width: Option<f64>,
    /// The greatest height, in pixels. At most 5,000 are used.
    pub max_height: Option<f64>,
}

/// Where the text of a document goes on.
#[napi(object, object_from_js = false)]
pub struct DocumentPlace {
    /// The first of `pages` for the next call.
    pub page: f64,
    /// The `offset` for the next call.
    pub offset: f64,
}

/// An image that a document holds.
#[napi(object, object_from_js = false)]
pub struct DocumentImage {
    /// The page, slide, sheet or cell that has it.
    pub page: f64,
    /// The image's file, as the document has it.
    pub data: Buffer,
    /// The format of `data`.
    pub mime_type: String,
}

/// The result of `readDocument`.
#[napi(object, object_from_js = false)]
pub struct DocumentText {
    /// Told from the content.
    #[napi(ts_type = "'pdf' | 'docx' | 'xlsx' | 'pptx' | 'ipynb'")]
    pub format: &'static str,
    /// The text in reading order. Each page begins with a mark, such as `<!-- Page 3 -->`.
    pub markdown: Utf16String,
    /// The number of pages, slides, sheets or cells in the whole document.
    pub page_count: f64,
    /// The names of all of a workbook's sheets, in order.
    pub sheets: Option<Vec<String>>,
    /// The first and the last page of which `markdown` has a part. A document without pages has none.
    #[napi(ts_type = "[first: number, last: number]")]
    pub pages: Option<Vec<f64>>,
    /// Those of these pages that have no text, or text that cannot be decoded.
    pub pages_without_text: Vec<f64>,
    /// A notebook's plots, and the pictures on an Office file's pages without text.
    pub images: Vec<DocumentImage>,
    /// Whether `maxChars` has cut the text.
    pub truncated: bool,
    /// Where to go on, if it has.
    pub next: Option<DocumentPlace>,
}

/// The result of `renderPage`.
#[napi(object, object_from_js = false)]
pub struct PageImage {
    /// The encoded image.
    pub data: Buffer,
    /// The format of `data`.
    #[napi(ts_type = "'image/png'")]
    pub mime_type: &'static str,
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// False if the image lacks something: a picture or content that is damaged, or text in a font that the PDF does not hold.
    pub complete: bool,
}

impl DocumentSelection {
    fn check(self) -> Result<Selection> {
        let pages = match self.pages.as_deref() {
            None => None,
            Some(&[first, last]) => {
                let first = check::integer("pages[0]", first, 1..=MAX_INTEGER)?;
                Some((first, at_least("pages[1]", Some(last), first)?.unwrap_or(MAX_INTEGER)))
            }
            Some(_) => return Err(Error::invalid("Invalid pages: expected the first and the last, as in [3, 3]")),
        };
        let offset = check::integer("offset", self.offset.unwrap_or(0.0), 0..=MAX_INTEGER)?;
        Ok(Selection { pages, offset, max_chars: at_least("maxChars", self.max_chars, 2)? })
    }
}

/// `Infinity` is no bound.
fn at_least(name: &str, value: Option<f64>, least: usize) -> Result<Option<usize>> {
    value
        .filter(|value| *value != f64::INFINITY)
        .map(|value| check::integer(name, value, least..=MAX_INTEGER))
        .transpose()
}

fn check_source(source: Either<String, &[u8]>) -> Result<Source> {
    match source {
        Either::A(path) => check::path("path", &path).map(Source::Path),
        Either::B(bytes) => Source::copy_of(bytes),
    }
}

impl From<Text> for DocumentText {
    fn from(text: Text) -> Self {
        let image = |image: natives_documents::Image| DocumentImage {
            page: image.page as f64,
            data: image.data.into(),
            mime_type: image.mime_type,
        };
        Self {
            format: text.format.name(),
            // JavaScript copies this much faster than it decodes UTF-8.
            markdown: text.markdown.into(),
            page_count: text.page_count as f64,
            sheets: Some(text.page_names).filter(|names| !names.is_empty()),
            pages: text.pages.map(|(first, last)| vec![first as f64, last as f64]),
            pages_without_text: text.pages_without_text.into_iter().map(|page| page as f64).collect(),
            images: text.images.into_iter().map(image).collect(),
            truncated: text.next.is_some(),
            next: text.next.map(|next| DocumentPlace { page: next.page as f64, offset: next.offset as f64 }),
        }
    }
}

/// How to start a process that calls `serveDocuments`.
#[napi(object, object_to_js = false)]
pub struct ReaderCommand {
    pub program: String,
    pub arguments: Vec<String>,
}

impl From<ReaderCommand> for Reader {
    fn from(command: ReaderCommand) -> Self {
        Self { program: command.program.into(), arguments: command.arguments }
    }
}

#[napi(catch_unwind)]
pub fn read_document<'env>(
    env: &'env Env,
    call: &Call,
    reader: ReaderCommand,
    source: Either<String, &[u8]>,
    password: Option<String>,
    selection: DocumentSelection,
) -> js::Result<PromiseRaw<'env, DocumentText>> {
    let selection = selection.check()?;
    let reading = Reader::from(reader).read(check_source(source)?, password, selection, call.token());
    task::future(env, "readDocument", async move {
        let text = reading.await?;
        off_worker(|| text.into()).await
    })
}

#[napi(catch_unwind)]
pub fn render_page<'env>(
    env: &'env Env,
    call: &Call,
    reader: ReaderCommand,
    source: Either<String, &[u8]>,
    password: Option<String>,
    page: f64,
    bounds: PageBounds,
) -> js::Result<PromiseRaw<'env, PageImage>> {
    let page = check::integer("page", page, 1..=MAX_INTEGER)?;
    let (max_width, max_height) =
        (at_least("maxWidth", bounds.max_width, 1)?, at_least("maxHeight", bounds.max_height, 1)?);
    let rendering = Reader::from(reader).render(
        check_source(source)?,
        password,
        page,
        Bounds { max_width, max_height },
        call.token(),
    );
    task::future(env, "renderPage", async move {
        let image = rendering.await?;
        Ok(PageImage {
            data: image.png.into(),
            mime_type: "image/png",
            width: image.width,
            height: image.height,
            complete: image.is_complete,
        })
    })
}

/// The URL of this addon's file, which a bundler may have moved.
#[napi]
pub fn addon_url(env: &Env) -> napi::Result<String> {
    env.get_module_file_name()
}

/// Never returns: it is all that a reader's process does.
#[napi]
pub fn serve_documents() {
    natives_documents::serve()
}
