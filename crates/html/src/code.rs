//! Code blocks.

use html5ever::local_name as tag;

use super::{
    dom::{Element, Node, element, is},
    escape,
};

pub fn fence(code: &str, language: &str) -> String {
    let fence = escape::fence_for(code);
    let ending = if code.is_empty() || code.ends_with('\n') { "" } else { "\n" };
    [&fence, language, "\n", code, ending, &fence].concat()
}

/// Highlighters name the language on the `<code>`, on the `<pre>`, or on one of two wrappers.
pub fn language(pre: Node<'_>) -> &str {
    let is_code = |inner: &Node| is(*inner, &tag!("code")) || is(*inner, &tag!("pre"));
    // What was a table has its code further in.
    let own = pre.descendants().skip(1).take(12).filter(is_code).chain([pre]);
    let wrappers = pre.ancestors().take(2).take_while(|outer| is(*outer, &tag!("div")) || is(*outer, &tag!("figure")));
    let is_safe =
        |name: &&str| name.len() <= 64 && !name.contains(|next: char| next.is_whitespace() || "`\\&".contains(next));
    own.chain(wrappers).filter_map(element).find_map(declared).filter(is_safe).unwrap_or_default()
}

/// Whether it is one line of highlighted code, which a style sheet may be all that ends.
pub fn is_line(element: &Element) -> bool {
    *element.tag() == tag!("tr")
        || element.classes().any(|class| class == "line" || class.ends_with("-line") || class.ends_with("_line"))
        || element.get_custom("data-line").is_some()
        || element.style("display").is_some_and(|display| display == "block" || display == "flex")
}

pub fn declared(element: &Element) -> Option<&str> {
    let prefixed = |prefix: &str| element.classes().find_map(|class| class.strip_prefix(prefix));
    let after = |marker: &str| element.classes().skip_while(|class| *class != marker).nth(1);
    ["language-", "lang-", "highlight-source-"]
        .into_iter()
        .find_map(prefixed)
        .or_else(|| element.get_custom("data-language").or_else(|| element.get_custom("data-lang")))
        // Sphinx, MDN, Pandoc and rustdoc.
        .or_else(|| prefixed("highlight-").filter(|_| element.classes().any(|class| class == "notranslate")))
        .or_else(|| after("brush:").or_else(|| after("sourceCode")))
        .or_else(|| element.classes().find(|class| *class == "rust"))
        // SyntaxHighlighter, Hexo and GitHub's gists.
        .or_else(|| {
            after("syntaxhighlighter").or_else(|| after("highlight").filter(|_| *element.tag() == tag!("figure")))
        })
        .or_else(|| element.get_custom("data-tagsearch-lang"))
}
