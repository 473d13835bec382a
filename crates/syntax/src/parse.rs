//! Makes a syntax tree. Every parse goes through here, which bounds its time and memory and lets it be stopped.
//!
//! tree-sitter and the grammars are C, and end the process when they run out of memory or stack, or fail an assertion.
//! So a parse has an arena with limits, a stack that its text cannot exhaust, and grammars with a guard.

mod arena;
mod chunks;
mod grammar;
mod limits;
mod walk;

use std::{
    ffi::{c_char, c_void},
    mem::ManuallyDrop,
    panic,
    ptr::{null, null_mut},
    sync::Arc,
    thread,
};

use natives_base::{CancelToken, Error, Result, has_room_for, released_later};
use tree_sitter::{
    Node,
    ffi::{TSInput, TSInputEncodingUTF8, TSLanguage, TSParseOptions, TSParseState, TSParser, TSPoint, TSTree},
};

use self::{arena::Arena, chunks::Chunks, limits::Limits};
pub use self::{
    chunks::Reuse,
    walk::{Step, walk},
};
use crate::language::Language;

/// tree-sitter frees ambiguous code by recursion, with at most one frame for each token.
const STACK_PER_BYTE: usize = 128;
/// Memory runs out first: each frame frees more than it takes.
const MAX_STACK_BYTES: usize = limits::MAX_BYTES / 2;
/// What any thread of ours can spare.
const SPARE_STACK_BYTES: usize = 512 << 10;
/// The parser reports no progress inside one token, so the limits are also checked when it wants this much more text.
const READ_BYTES: usize = 16 << 10;

pub struct Tree {
    /// It is freed with its chunks, all at once.
    tree: ManuallyDrop<tree_sitter::Tree>,
    _chunks: Chunks,
}

impl Tree {
    pub fn root(&self) -> Node<'_> {
        self.tree.root_node()
    }
}

/// It fails with `ERR_LIMIT` for a text that takes too much time or memory, or that would overflow the grammar's state.
pub fn parse(text: &str, language: Language, token: &CancelToken) -> Result<Arc<Tree>> {
    let (grammar, text) = (grammar::of(language)?, grammar::safe_text(text, language));
    let work = || parse_here(&text, grammar, token).map(Into::into);
    let stack = (STACK_PER_BYTE * text.len()).min(MAX_STACK_BYTES);
    if stack <= SPARE_STACK_BYTES {
        return work();
    }
    if !has_room_for(stack) {
        return Err(limits::no_room());
    }
    thread::scope(|threads| {
        let builder = thread::Builder::new().name("agent-parse".into()).stack_size(stack + SPARE_STACK_BYTES);
        let running = builder.spawn_scoped(threads, || released_later(work));
        let running =
            running.map_err(|cause| Error::limit(format!("There is no room for a thread to parse on: {cause}")))?;
        running.join().unwrap_or_else(|panic| panic::resume_unwind(panic))
    })
}

// The crate's own declarations do not let the arena unwind through these.
unsafe extern "C-unwind" {
    fn ts_parser_new() -> *mut TSParser;
    fn ts_parser_set_language(parser: *mut TSParser, grammar: *const TSLanguage) -> bool;
    fn ts_parser_parse_with_options(
        parser: *mut TSParser,
        old: *const TSTree,
        input: TSInput,
        options: TSParseOptions,
    ) -> *mut TSTree;
    fn ts_parser_delete(parser: *mut TSParser);
}

fn parse_here(mut text: &str, grammar: &tree_sitter::Language, token: &CancelToken) -> Result<Tree> {
    let (limits, payload) = (Limits::new(text.len(), token), (&raw mut text).cast());
    let input = TSInput { payload, read: Some(read), encoding: TSInputEncodingUTF8, decode: None };
    let options = TSParseOptions { payload: null_mut(), progress_callback: Some(must_end) };
    // SAFETY: the grammar is static, and `text` outlives the call. A parser that was unwound is never touched again.
    let (tree, chunks) = Arena::around(limits, || unsafe {
        let parser = ts_parser_new();
        ts_parser_set_language(parser, grammar.clone().into_raw());
        let tree = ts_parser_parse_with_options(parser, null(), input, options);
        // This frees the scanner, whose memory is its own.
        ts_parser_delete(parser);
        tree
    })?;
    if tree.is_null() {
        return Err(Error::internal("The parser gave no tree"));
    }
    // SAFETY: the tree is whole, and lives in `chunks`.
    Ok(Tree { tree: ManuallyDrop::new(unsafe { tree_sitter::Tree::from_raw(tree) }), _chunks: chunks })
}

extern "C" fn must_end(_: *mut TSParseState) -> bool {
    !Arena::may_go_on()
}

/// Once the parse has to end, so does the text.
unsafe extern "C" fn read(payload: *mut c_void, offset: u32, _: TSPoint, length: *mut u32) -> *const c_char {
    // SAFETY: the payload is the text of `parse_here`, and tree-sitter passes a place for the length.
    let (text, length) = unsafe { (*payload.cast::<&str>(), &mut *length) };
    let end = if Arena::may_go_on() { text.ceil_char_boundary(offset as usize + READ_BYTES) } else { 0 };
    let piece = text.as_bytes().get(offset as usize..end).unwrap_or_default();
    *length = piece.len() as u32;
    piece.as_ptr().cast()
}
