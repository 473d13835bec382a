//! The grammars, with a guard around their scanners.
//!
//! A scanner is C that is written by hand, and saves its state in a buffer of 1,024 bytes. Python's and Ruby's can write
//! past its end, and Ruby's fails an assertion on a state with a word of 256 bytes. So each gets a larger buffer, and a
//! state that is too long is dropped, which ends the parse.

use std::{
    borrow::Cow,
    cell::Cell,
    ffi::{c_char, c_uint, c_void},
    sync::OnceLock,
};

use ast_grep_language::LanguageExt;
use natives_base::Result;

use crate::language::{Language, no_tree};

const STATE_BYTES: usize = 1024;
const MAX_STATE_BYTES: usize = 1000;
const MAX_RUBY_STATE_BYTES: usize = 255;

type Serialize = unsafe extern "C" fn(scanner: *mut c_void, buffer: *mut c_char) -> c_uint;

/// `TSLanguage` of `tree_sitter/parser.h`, as far as versions 14 and 15 of its ABI agree.
#[repr(C)]
struct Head {
    abi_version: u32,
    counts: [u32; 8],
    max_alias_sequence_length: u16,
    tables_and_lexers: [*const c_void; 15],
    keyword_capture_token: u16,
    scanner_before_serialize: [*const c_void; 5],
    serialize: Option<Serialize>,
    deserialize_and_primary_state_ids: [*const c_void; 2],
}

/// All of it in version 15.
#[repr(C)]
struct Whole {
    head: Head,
    name_and_reserved_words: [*const c_void; 2],
    max_reserved_word_set_size: u16,
    supertype_count: u32,
    supertypes: [*const c_void; 3],
    metadata: [u8; 3],
}

thread_local! {
    static HAS_OVERFLOWED: Cell<bool> = const { Cell::new(false) };
}

/// Whether a state has been dropped on this thread since the last call.
pub fn has_overflowed() -> bool {
    HAS_OVERFLOWED.take()
}

static PYTHON: OnceLock<Serialize> = OnceLock::new();
static RUBY: OnceLock<Serialize> = OnceLock::new();

unsafe extern "C" fn serialize<const IS_RUBY: bool>(scanner: *mut c_void, buffer: *mut c_char) -> c_uint {
    let (original, limit) = if IS_RUBY { (&RUBY, MAX_RUBY_STATE_BYTES) } else { (&PYTHON, MAX_STATE_BYTES) };
    let mut state = std::mem::MaybeUninit::<[c_char; 2 * STATE_BYTES]>::uninit();
    // SAFETY: tree-sitter passes the scanner that `original` belongs to, and a buffer of `STATE_BYTES`. `original`
    // overruns that size by a few bytes at most, and returns how many it has written.
    unsafe {
        let length = original.get().map_or(0, |original| original(scanner, state.as_mut_ptr().cast()));
        if length as usize > limit {
            HAS_OVERFLOWED.set(true);
            return 0;
        }
        buffer.copy_from_nonoverlapping(state.as_ptr().cast(), length as usize);
        length
    }
}

/// A copy of `grammar` that saves its scanner's state through `guard`.
fn guarded(grammar: tree_sitter::Language, original: &OnceLock<Serialize>, guard: Serialize) -> tree_sitter::Language {
    let size = match grammar.abi_version() {
        14 => size_of::<Head>(),
        15 => size_of::<Whole>(),
        version => panic!("The layout of a grammar of version {version} is not known"),
    };
    // SAFETY: a grammar is a static `TSLanguage`, whose layout its version fixes. The rest of `Whole` is valid as zeros,
    // and the copy is never freed.
    unsafe {
        let copy: &mut Whole = Box::leak(Box::new(std::mem::zeroed()));
        (&raw mut *copy).cast::<u8>().copy_from_nonoverlapping(grammar.into_raw().cast(), size);
        copy.head.serialize = copy.head.serialize.map(|own| {
            original.get_or_init(|| own);
            guard
        });
        tree_sitter::Language::from_raw((&raw const *copy).cast())
    }
}

/// `text` with the same offsets, and nothing that crashes its scanner.
///
/// That of bash calls `isdigit` on what follows the `{` of a range. For a character past U+00FF, this reads outside a table.
pub fn safe_text(text: &str, language: Language) -> Cow<'_, str> {
    let mut safe = Cow::Borrowed(text);
    for (brace, _) in text.match_indices('{').take_while(|_| language == Language::Bash) {
        let rest = text[brace + 1..].trim_start_matches(|next: char| next.is_ascii_digit() || next == '.');
        if let Some(wide) = rest.chars().next().filter(|next| *next > '\u{ff}') {
            let at = text.len() - rest.len();
            safe.to_mut().replace_range(at..at + wide.len_utf8(), &"aaaa"[..wide.len_utf8()]);
        }
    }
    safe
}

pub fn of(language: Language) -> Result<&'static tree_sitter::Language> {
    static GRAMMARS: [OnceLock<tree_sitter::Language>; Language::CODE.len()] = [const { OnceLock::new() }; _];
    let in_ast_grep = language.in_ast_grep().ok_or_else(|| no_tree(language))?;
    Ok(GRAMMARS[language as usize].get_or_init(|| match language {
        Language::Php => tree_sitter_php::LANGUAGE_PHP.into(),
        Language::Python => guarded(in_ast_grep.get_ts_language(), &PYTHON, serialize::<false>),
        Language::Ruby => guarded(in_ast_grep.get_ts_language(), &RUBY, serialize::<true>),
        _ => in_ast_grep.get_ts_language(),
    }))
}
