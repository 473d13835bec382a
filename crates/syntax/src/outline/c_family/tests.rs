use natives_base::CancelToken;

use super::{looks_like_cpp, may_define, outline, outline_and_identifiers};
use crate::{Language, Source};

fn source(text: &str, language: Language) -> Source<'_> {
    Source { text, language, name: "" }
}

fn places(text: &str, word: &str) -> Vec<usize> {
    text.match_indices(word).map(|(at, _)| at).collect()
}

const FRAGMENTS: &str = "int |void |x|y |Ω|T |API |NS_BEGIN\n|f(void)|g(a)|(*p)|(|)|[|]|{|{\n|}|\n}|};|;|;\n|,|=|:|::|<|>|*|&|~|.|\n|\n\n|\
    \n\t|\n  |struct |struct s {|class C |enum |typedef |using |namespace |extern \"C\" |template<class T> |operator|\
    requires |public:|catch |__attribute__|struct_group(|\n#if A\n|\n#if 0\n|\n#else\n|\n#endif\n|\n#define M |\\\n|/*|*/|//|\
    \"|'|R\"(|)\"|1|int f() {\n|\n  struct l {";

#[test]
fn may_define_agrees_with_the_outline_of_any_text() {
    let (fragments, token) = (FRAGMENTS.split('|').collect::<Vec<_>>(), CancelToken::default());
    for seed in 0..20_000 {
        let mut random = fastrand::Rng::with_seed(seed);
        let text: String = (0..random.usize(..60)).map(|_| fragments[random.usize(..fragments.len())]).collect();
        let source = source(&text, if random.bool() { Language::C } else { Language::Cpp });
        let symbols = outline(source, &token).unwrap().symbols;
        for (index, symbol) in symbols.iter().enumerate() {
            assert!(text[symbol.name_start..symbol.range.end].starts_with(&symbol.name), "{text:?}");
            assert!(symbol.range.start <= symbol.name_start && symbol.parent < Some(index), "{text:?}");
            assert_eq!(may_define(source, &[symbol.name_start], &token).unwrap(), !symbol.is_declaration, "{text:?}");
        }
    }
}

#[test]
fn may_define_is_false_for_uses_and_declarations() {
    let text = "// word\n#define M word\nword a = word;\nstruct word;\nstruct s { struct word *next; };\nint word(void);\n\
        struct word *f(word w) { word(\"word\"); }\n";
    assert!(!may_define(source(text, Language::C), &places(text, "word"), &CancelToken::default()).unwrap());
}

#[test]
fn identifiers_are_in_code_and_in_directives() {
    let text = "#include <word.h>\n#if word // word\n#define M(a) #a word \"word\"\n#endif\n/* word */ int f() { word(words); }";
    let all = places(text, "word");
    let (_, found) = outline_and_identifiers(source(text, Language::C), &all, 4, &CancelToken::default()).unwrap();
    assert_eq!(found, [all[1], all[3], all[6]]);
}

#[test]
fn only_code_tells_that_a_header_is_in_cpp() {
    for text in ["class A;", "  namespace {", "template <int N>", "struct A : B {};", "int a;\nstd::string f();"] {
        assert!(looks_like_cpp(text), "{text:?}");
    }
    for text in ["/*\nclass of device\n*/", "#define M \\\nclass A", "class = 1;", "struct class *class;", "int a : 1;"]
    {
        assert!(!looks_like_cpp(text), "{text:?}");
    }
}
