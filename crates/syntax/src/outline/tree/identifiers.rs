//! Tells the uses of a name from the same word in comments and strings.

use natives_base::{CancelToken, Result};
use tree_sitter::Node;

use super::{format_strings, rules::Rules};
use crate::{
    Language, Source,
    parse::{Step, walk},
};

/// Those of `places`, which rise, where an identifier of `length` bytes stands.
pub fn among(places: &[usize], length: usize, root: Node, source: Source, token: &CancelToken) -> Result<Vec<usize>> {
    let rules = Rules::of(source.language)?;
    let (mut rest, mut kept) = (places, Vec::new());
    walk(root, token, |node, ancestors| {
        rest = &rest[rest.iter().take_while(|place| **place < node.start_byte()).count()..];
        let Some(&place) = rest.first().filter(|place| **place < node.end_byte()) else { return Ok(Step::PassOver) };
        let text = source.text;
        if source.language == Language::Rust && node.kind() == "string_content" {
            if format_strings::is_format(text, ancestors) {
                for &place in rest.iter().take_while(|place| **place < node.end_byte()) {
                    token.heartbeat()?;
                    if format_strings::is_argument(&text[..place], &text[place + length..]) {
                        kept.push(place);
                    }
                }
            }
            return Ok(Step::PassOver);
        }
        if source.language == Language::Bash && node.kind() == "word" {
            let inside = &rest[..rest.partition_point(|place| *place < node.end_byte())];
            let last = inside.last().filter(|place| **place + length == node.end_byte());
            kept.extend(last.filter(|place| {
                text.get(node.start_byte()..**place).is_some_and(|before| is_bash_prefix(before, ancestors))
            }));
            return Ok(Step::PassOver);
        }
        let is_identifier = node.kind().ends_with("identifier") || rules.other_identifiers.contains(&node.kind());
        let is_sigil = |before: &str| before.is_empty() || rules.sigils.contains(&before);
        if is_identifier
            && node.end_byte() == place + length
            && text.get(node.start_byte()..place).is_some_and(is_sigil)
        {
            kept.push(place);
            return Ok(Step::PassOver);
        }
        Ok(Step::Enter)
    })?;
    Ok(kept)
}

/// Whether a word names a function or a variable by what follows `before`, as a call of `a::b` or `a.b` names `b`.
fn is_bash_prefix(before: &str, ancestors: &[Node]) -> bool {
    match ancestors.last().map(Node::kind) {
        _ if before.is_empty() => true,
        Some("function_definition") => false,
        Some("command_name") => before.ends_with([':', '.']) && !before.contains('/'),
        // In an argument, a dot is more likely that of a file's name.
        _ => before.ends_with("::"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        Language::{self, *},
        parse::parse,
    };

    /// Each `foo` that counts is written as `FOO`.
    fn assert_keeps(language: Language, marked: &str) {
        let (text, token) = (marked.replace("FOO", "foo"), CancelToken::new(None, None).unwrap());
        let places_of = |text: &str, word| text.match_indices(word).map(|(place, _)| place).collect::<Vec<_>>();
        let (tree, source) = (parse(&text, language, &token).unwrap(), Source { text: &text, language, name: "" });
        assert!(!tree.root().has_error(), "{marked}");
        let kept = among(&places_of(&text, "foo"), 3, tree.root(), source, &token).unwrap();
        assert_eq!(kept, places_of(marked, "FOO"), "{marked}");
    }

    #[test]
    fn keeps_code_and_drops_text() {
        assert_keeps(JavaScript, "FOO(a.FOO, { FOO }, `foo ${FOO}`, 'foo', /foo/); const { FOO } = a; // foo");
        assert_keeps(Tsx, "let a: FOO = <FOO FOO='foo' data-foo={FOO}>foo</FOO>; /* foo */");
        assert_keeps(Python, "def FOO(FOO=1):\n  '''foo'''\n  return f'foo {FOO.FOO:{FOO}}' # foo\n");
        assert_keeps(Rust, "/// foo\nfn FOO(a: FOO::FOO) { m!(FOO, \"foo\"); A { FOO }; a.FOO; r#FOO }");
        assert_keeps(Go, "package FOO\nfunc FOO(a FOO.FOO) { a.FOO(`foo`, \"foo\") } // foo\n");
        assert_keeps(Java, "@FOO class FOO { FOO a = FOO.FOO(\"foo\"); /** foo */ }");
        assert_keeps(CSharp, "class FOO { FOO a = @FOO($\"foo {FOO}\", FOO => 1); } // foo");
        assert_keeps(Ruby, "FOO(:FOO, @FOO, %i[FOO], %w[foo], \"foo #{FOO}\", FOO: 1) # foo\n<<A\nfoo #{FOO}\nA\n");
        assert_keeps(Php, "<b>foo</b><?php FOO($FOO->FOO, \"foo $FOO\", 'foo', A\\FOO::FOO); // foo ?> foo");
        assert_keeps(
            Bash,
            "FOO() { FOO=1; FOO \"foo $FOO\" ${FOO} 'foo'; } # foo\ncat <<A\nfoo $FOO\nA\ntrap FOO EXIT\n",
        );
    }

    #[test]
    fn drops_longer_names() {
        assert_keeps(JavaScript, "class A { #foo = $foo + foo$ + FOO }");
        assert_keeps(Java, "class A { int foo$a = FOO; }");
        assert_keeps(Ruby, "a.foo?; a.foo!; b :foo?; FOO\n");
        assert_keeps(Bash, "foo-bar --foo ./foo foo.txt; FOO\n");
    }
}
