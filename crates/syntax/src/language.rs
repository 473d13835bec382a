//! The languages, their names, and the files that are written in them.

use ast_grep_language::SupportLang;
use natives_base::{Error, Result};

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

/// A name that C and C++ share.
pub fn is_header(name: &str) -> bool {
    name.ends_with(".h") || name.ends_with(".H")
}

fn looks_like_cpp(text: &str) -> bool {
    let starts = ["namespace ", "template<", "template <", "class ", "public:", "private:", "using namespace "];
    text.lines().map(str::trim_ascii_start).any(|line| starts.iter().any(|start| line.starts_with(start)))
}

pub fn unsupported(problem: std::fmt::Arguments) -> Error {
    let names = Language::CODE.map(Language::name).join(", ");
    Error::new("ERR_UNSUPPORTED", format!("{problem}. The languages are {names}; markdown has outlines, json a check"))
}
