//! Asks a question of the source files in a walk. Only a file that holds the question's words is parsed.

use std::{
    io::Read,
    path::Path,
    sync::{
        OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use natives_base::{CancelToken, Error, Result, bridge::Sender};
use natives_edit::{Document, Literally};
use natives_search::{
    Page, Records,
    index::{Freshness, View, WordFilter, WordVerdict},
    walk::{Entry, Flow, Scope, Sink, SkipCounts, Visitor},
};
use serde::Serialize;

use crate::{
    Language, Source,
    language::Selection,
    parse::Reuse,
    source::{MAX_SOURCE_BYTES, check_source_size},
};

/// Of the files in other languages, and of the places in macros.
const MAX_LISTED: usize = 100;
/// Matches inside matches repeat their text, so that of one file could grow with the square of its size.
const MAX_RECORD_BYTES: usize = 64 << 20;

/// The host parses a batch in one turn of its event loop.
const BATCH_BYTES: usize = 64 << 10;

pub trait Question: Sync {
    /// Every file with an answer holds all of these. The rarest comes first.
    fn words(&self) -> &[String];

    /// Fails if it cannot be asked in `language`.
    fn check(&self, language: Language) -> Result<()>;

    /// Returns whether it had to parse.
    fn answer(&self, source: Source, answers: &mut Answers, token: &CancelToken) -> Result<bool>;
}

/// Those of one file.
pub struct Answers<'a> {
    /// As results show it.
    pub path: &'a str,
    /// Where an answer may be hidden.
    pub lines_in_macros: Vec<usize>,
    batches: Vec<Records>,
    bytes: usize,
    room: usize,
    is_full: bool,
}

impl Answers<'_> {
    /// No more are wanted, and there was one more.
    pub fn is_full(&self) -> bool {
        self.is_full
    }

    pub fn push(&mut self, answer: &impl Serialize) -> Result<()> {
        let Some(room) = self.room.checked_sub(1) else {
            self.is_full = true;
            return Ok(());
        };
        self.room = room;
        let mut batch = self.batches.pop_if(|last| last.bytes() < BATCH_BYTES).unwrap_or_default();
        self.bytes -= batch.bytes();
        batch.push(answer);
        self.bytes += batch.bytes();
        self.batches.push(batch);
        if self.bytes > MAX_RECORD_BYTES {
            return Err(Error::limit(format!("The matches in {} are too long", self.path)));
        }
        Ok(())
    }
}

pub struct Search {
    pub scope: Scope,
    pub cache: Option<Freshness>,
    pub selection: Selection,
    pub offset: usize,
    pub max_count: usize,
    pub max_per_file: usize,
}

/// What has been sent so far.
#[derive(Default)]
pub struct Totals {
    pub page: Page,
    pub counts: SkipCounts,
    pub parsed: usize,
    /// Files that hold the words, in a language of which the question cannot be asked.
    pub other_languages: Vec<String>,
    /// The paths and lines of macros that hold the words.
    pub in_macros: Vec<(String, usize)>,
}

enum Finding {
    Parsed { batches: Vec<Records>, is_capped: bool, in_macros: Vec<(String, usize)> },
    OtherLanguage(String),
}

/// Whether the question can be asked in the languages of the files that were met, with its words or without.
#[derive(Default)]
struct LanguagesMet {
    has_fitting: AtomicBool,
    refusal: OnceLock<Error>,
}

impl LanguagesMet {
    #[inline]
    fn add(&self, question: &dyn Question, language: impl FnOnce() -> Option<Language>) {
        if self.has_fitting.load(Relaxed) {
            return;
        }
        match language().map(|language| (language, question.check(language))) {
            // Almost any text is a command.
            None | Some((Language::Bash, Ok(()))) => {}
            Some((_, Ok(()))) => self.has_fitting.store(true, Relaxed),
            Some((_, Err(refusal))) => drop(self.refusal.set(refusal)),
        }
    }
}

impl Search {
    /// Sends the page's matches to `matches`. `totals` holds after a stop too.
    pub async fn run(
        &self,
        question: &dyn Question,
        token: &CancelToken,
        matches: &Sender,
        totals: &mut Totals,
    ) -> Result<()> {
        let Totals { page, counts, parsed, other_languages, in_macros } = totals;
        *page = Page::new(self.offset, self.max_count);
        let _reuse = Reuse::begin();
        let view = View::open(&self.scope, self.cache, token)?;
        let filter = WordFilter::new(&view, question.words(), token)?;
        let (is_one_file, met) = (!self.scope.path.is_dir(), LanguagesMet::default());
        let new_visitor =
            || SourceVisitor { search: self, question, filter: &filter, is_one_file, met: &met, buffer: Vec::new() };
        let mut collect = |finding| match finding {
            Finding::Parsed { batches, is_capped, in_macros: places } => {
                in_macros.extend(places.into_iter().take(MAX_LISTED - in_macros.len()));
                *parsed += 1;
                let mut has_room = true;
                for batch in &batches {
                    has_room = matches.offer(page.admit(batch), token)?;
                }
                page.capped |= is_capped;
                Ok(if page.overflowed { Flow::Stop } else { Flow::pause_unless(has_room) })
            }
            Finding::OtherLanguage(path) => {
                other_languages.extend(Some(path).filter(|_| other_languages.len() < MAX_LISTED));
                Ok(Flow::Continue)
            }
        };
        view.walk_pausing(token, counts, new_visitor, &mut collect, || matches.ready()).await?;
        // An empty result would hide that the pattern is no code in any of these files.
        let is_empty = page.matches == 0 && !page.overflowed && self.offset == 0;
        met.refusal.into_inner().filter(|_| is_empty && !met.has_fitting.into_inner()).map_or(Ok(()), Err)
    }
}

struct SourceVisitor<'a> {
    search: &'a Search,
    question: &'a dyn Question,
    filter: &'a WordFilter<'a>,
    is_one_file: bool,
    met: &'a LanguagesMet,
    buffer: Vec<u8>,
}

impl Visitor for SourceVisitor<'_> {
    type Item = Finding;
    const COST: usize = 32;

    #[inline]
    fn visit(&mut self, entry: &Entry, out: &mut Sink<Finding>, token: &CancelToken) -> Result<()> {
        if self.is_one_file {
            return self.read(entry, out, token);
        }
        let (name, selection) = (entry.name(), self.search.selection);
        // Without words, any other file could be said to hold a match.
        let reports_others = selection.is_any() && !self.question.words().is_empty() && !is_prose(name);
        if !reports_others && !selection.may_include(name) {
            return Ok(());
        }
        self.met.add(self.question, || selection.of_file(name, ""));
        let outcome = match self.filter.verdict(entry, &mut self.buffer, token) {
            Ok(WordVerdict::MayHoldAll) => self.read(entry, out, token),
            Ok(verdict) => {
                *if verdict == WordVerdict::Binary { &mut out.counts.binary } else { &mut out.counts.searched } += 1;
                Ok(())
            }
            Err(cause) => Err(Error::io("read", cause)),
        };
        if let Err(error) = outcome {
            token.heartbeat()?;
            match &*error.code {
                "ERR_BINARY_FILE" => out.counts.binary += 1,
                code => {
                    out.counts.too_large += u32::from(code == "ERR_LIMIT");
                    out.counts.error(&entry.path_in_scope(), error.code);
                }
            }
        }
        Ok(())
    }
}

impl SourceVisitor<'_> {
    #[inline(never)]
    fn read(&mut self, entry: &Entry, out: &mut Sink<Finding>, token: &CancelToken) -> Result<()> {
        out.cost += Self::COST;
        let Search { selection, offset, max_count, max_per_file, .. } = *self.search;
        let (name, path) = (entry.name(), entry.path());
        let mut bytes = Vec::new();
        if self.is_one_file || selection.may_include(name) {
            let read = entry.open().and_then(|file| {
                bytes.reserve((file.size()? as usize).min(MAX_SOURCE_BYTES) + 1);
                file.take(MAX_SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes)
            });
            read.map_err(natives_fs::failed("read", Path::new(&path)))?;
        }
        let document = Document::new(Path::new(&path), &bytes, None, Literally::default(), token)?;
        let text = document.plain();
        let language = match self.is_one_file {
            true => Some(selection.of_named_file(document.path, text)?),
            false => selection.of_file(name, text),
        };
        self.met.add(self.question, || language);
        let Some(language) = language.filter(|language| self.question.check(*language).is_ok()) else {
            if language.is_some() || selection.is_any() && !self.question.words().is_empty() {
                out.push(Finding::OtherLanguage(path.clone()), path.len());
            }
            return Ok(());
        };
        check_source_size(document.path, bytes.len())?;
        let room = max_per_file.min(offset.saturating_add(max_count).saturating_add(1));
        let mut answers =
            Answers { path: &path, lines_in_macros: Vec::new(), batches: Vec::new(), bytes: 0, room, is_full: false };
        let has_parsed = self.question.answer(Source::of(&document, Some(language))?, &mut answers, token)?;
        out.counts.searched += 1;
        if has_parsed {
            let Answers { lines_in_macros, batches, bytes, is_full, .. } = answers;
            let in_macros = lines_in_macros.into_iter().take(MAX_LISTED).map(|line| (path.clone(), line)).collect();
            out.push(Finding::Parsed { batches, is_capped: is_full, in_macros }, bytes);
            out.flush();
        }
        Ok(())
    }
}

/// A name there is no definition and no call, so the result is whole without it.
fn is_prose(name: &str) -> bool {
    matches!(name.rsplit_once('.'), Some((_, "md" | "rst" | "txt" | "adoc" | "json" | "lock" | "log" | "map")))
}
