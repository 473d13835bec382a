//! The languages, their names, and the files that are written in them.

use std::path::Path;

use ast_grep_language::SupportLang;
use natives_base::{Error, Result};

use crate::outline::looks_like_cpp;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    TypeScript,
    Tsx,
    JavaScript,
    Python,
    Rust,
    Go,
    Java,
    C,
    Cpp,
    CSharp,
    Ruby,
    Php,
    Bash,
    /// It has only an outline.
    Markdown,
    /// It has only a check.
    Json,
}

use Language::*;

impl Language {
    /// Those that have a grammar, and so everything.
    pub const CODE: [Self; 13] = [TypeScript, Tsx, JavaScript, Python, Rust, Go, Java, C, Cpp, CSharp, Ruby, Php, Bash];

    fn all() -> impl Iterator<Item = Self> {
        Self::CODE.into_iter().chain([Markdown, Json])
    }

    /// Its names, of which results show the first, and the extensions of its files. `grep` takes each first name as a type.
    fn spellings(self) -> (&'static [&'static str], &'static [&'static str]) {
        match self {
            TypeScript => (&["typescript"], &["ts", "mts", "cts"]),
            Tsx => (&["tsx"], &["tsx"]),
            JavaScript => (&["javascript"], &["js", "mjs", "cjs", "jsx"]),
            Python => (&["python"], &["py", "pyi", "pyw"]),
            Rust => (&["rust"], &["rs"]),
            Go => (&["go", "golang"], &["go"]),
            Java => (&["java"], &["java"]),
            C => (&["c"], &["c", "h"]),
            Cpp => (&["cpp"], &["cpp", "cc", "cxx", "c++", "hpp", "hh", "hxx", "h++", "inl", "ipp", "tcc", "cppm"]),
            CSharp => (&["csharp", "c#"], &["cs", "csx"]),
            Ruby => (&["ruby"], &["rb", "rbw", "rake", "gemspec", "ru"]),
            Php => (&["php"], &["php", "phtml"]),
            Bash => (&["bash", "shell"], &["sh", "bash"]),
            Markdown => (&["markdown"], &["md", "markdown", "mdx"]),
            Json => (&["json"], &["json", "jsonc"]),
        }
    }

    pub fn name(self) -> &'static str {
        self.spellings().0[0]
    }

    /// By one of its names or extensions, as a caller has typed it.
    pub fn named(typed: &str) -> Result<Self> {
        let name = typed.trim_start_matches(['*', '.']).to_ascii_lowercase();
        let is_meant = |language: &Self| language.spellings().0.contains(&&*name);
        Self::all().find(is_meant).or_else(|| Self::of_extension(&name)).ok_or_else(|| {
            unsupported(format_args!("The language {:?} is not supported", &typed[..typed.floor_char_boundary(40)]))
        })
    }

    fn of_extension(extension: &str) -> Option<Self> {
        Self::all().find(|language| language.spellings().1.iter().any(|known| known.eq_ignore_ascii_case(extension)))
    }

    /// By a file's name alone. A `.h` counts as C.
    pub fn of_name(name: &str) -> Option<Self> {
        match name {
            "Rakefile" | "Gemfile" => Some(Ruby),
            ".bashrc" | ".bash_profile" | ".bash_aliases" | ".profile" => Some(Bash),
            _ => Self::of_extension(name.rsplit_once('.')?.1),
        }
    }

    /// By a file's name or its `#!` line. The text also tells whether a header is in C or in C++.
    pub fn of_file(name: &str, text: &str) -> Option<Self> {
        match Self::of_name(name) {
            Some(C) if is_header(name) && looks_like_cpp(text) => Some(Cpp),
            None => Self::of_interpreter(text),
            known => known,
        }
    }

    fn of_interpreter(text: &str) -> Option<Self> {
        let words = text.strip_prefix("#!")?.lines().next()?.split_ascii_whitespace();
        let mut programs = words.filter(|word| !word.starts_with('-')).filter_map(|word| word.rsplit('/').next());
        match programs.find(|program| *program != "env")?.trim_end_matches(|last| matches!(last, '0'..='9' | '.')) {
            "sh" | "bash" | "dash" => Some(Bash),
            "python" => Some(Python),
            "node" | "nodejs" => Some(JavaScript),
            "ruby" => Some(Ruby),
            "php" => Some(Php),
            _ => None,
        }
    }

    /// `None` for Markdown and JSON.
    pub(crate) fn in_ast_grep(self) -> Option<SupportLang> {
        Some(match self {
            TypeScript => SupportLang::TypeScript,
            Tsx => SupportLang::Tsx,
            JavaScript => SupportLang::JavaScript,
            Python => SupportLang::Python,
            Rust => SupportLang::Rust,
            Go => SupportLang::Go,
            Java => SupportLang::Java,
            C => SupportLang::C,
            Cpp => SupportLang::Cpp,
            CSharp => SupportLang::CSharp,
            Ruby => SupportLang::Ruby,
            Php => SupportLang::Php,
            Bash => SupportLang::Bash,
            Markdown | Json => return None,
        })
    }
}

/// Which files a search or a rewrite takes, and in which language it reads each.
#[derive(Clone, Copy)]
pub struct Selection(Option<Language>);

impl Selection {
    pub fn new(language: Option<Language>) -> Result<Self> {
        match language {
            Some(language @ (Markdown | Json)) => Err(no_tree(language)),
            _ => Ok(Self(language)),
        }
    }

    pub fn is_any(self) -> bool {
        self.0.is_none()
    }

    pub fn languages(self) -> impl Iterator<Item = Language> {
        Language::CODE.into_iter().filter(move |language| self.includes(*language))
    }

    /// As in `grep`, TypeScript takes in TSX.
    fn includes(self, language: Language) -> bool {
        match self.0 {
            None => !matches!(language, Markdown | Json),
            Some(wanted) => wanted == language || (wanted, language) == (TypeScript, Tsx),
        }
    }

    /// Whether `of_file` may give a language. A name without an extension may be a script's.
    pub fn may_include(self, name: &str) -> bool {
        !name.contains('.') || self.of_file(name, "").is_some()
    }

    pub fn of_file(self, name: &str, text: &str) -> Option<Language> {
        match self.0 {
            Some(C | Cpp) if is_header(name) => self.0,
            _ => Language::of_file(name, text).filter(|language| self.includes(*language)),
        }
    }

    /// A file that the caller has named is read in the language that was given, whatever its name.
    pub fn of_named_file(self, path: &Path, text: &str) -> Result<Language> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        self.of_file(&name, text).or(self.0).ok_or_else(|| unknown_file(path))
    }
}

pub fn no_tree(language: Language) -> Error {
    unsupported(format_args!("There is no syntax tree for {}", language.name()))
}

pub fn unknown_file(path: &Path) -> Error {
    unsupported(format_args!("The language of {} is not supported", path.display()))
}

/// A name that C and C++ share.
pub fn is_header(name: &str) -> bool {
    name.ends_with(".h") || name.ends_with(".H")
}

pub fn unsupported(problem: std::fmt::Arguments) -> Error {
    let names = Language::CODE.map(Language::name).join(", ");
    Error::new("ERR_UNSUPPORTED", format!("{problem}. The languages are {names}; markdown has outlines, json a check"))
}
