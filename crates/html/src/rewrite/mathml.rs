//! Presentation MathML as TeX.

use html5ever::local_name as tag;

use crate::dom::{Content, Element, Node, element, is, is_blank, own_text};

/// Deeper than this, only the text is kept, which bounds the recursion.
const MAX_NESTING: usize = 64;

/// The author's own TeX if the formula has it, and otherwise a translation.
pub fn to_tex(math: Node) -> String {
    let is_tex = |annotation: &Node| {
        let encoding = element(*annotation).and_then(|annotation| annotation.get(tag!("encoding")));
        is(*annotation, &tag!("annotation")) && encoding.is_some_and(|name| name.to_ascii_lowercase().ends_with("tex"))
    };
    let annotation = parts(math).take(1).flat_map(|semantics| semantics.children()).chain(math.children()).find(is_tex);
    // Some publishers put the words for a screen reader in `alttext`.
    let is_spoken = |text: &&str| text.contains(' ') && !text.contains(['\\', '^', '_', '=', '+', '(']);
    let alttext = || element(math)?.get(tag!("alttext")).filter(|text| !is_spoken(text)).map(String::from);
    annotation.map(own_text).or_else(alttext).filter(|tex| !tex.trim().is_empty()).unwrap_or_else(|| {
        let mut writer = Writer { out: String::new(), depth: 0 };
        writer.row(math);
        writer.out
    })
}

fn parts(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    node.children().filter(|child| !is_blank(*child))
}

struct Writer {
    out: String,
    depth: usize,
}

impl Writer {
    /// Keeps a letter from joining the command before it.
    fn push(&mut self, tex: &str) {
        let letters = self.out.bytes().rev().take(20).take_while(u8::is_ascii_alphabetic).count();
        let after_command = letters > 0 && self.out[..self.out.len() - letters].ends_with('\\');
        if after_command && tex.starts_with(char::is_alphabetic) {
            self.out.push(' ');
        }
        self.out.push_str(tex);
    }

    fn row(&mut self, node: Node) {
        parts(node).for_each(|part| self.node(part));
    }

    fn group(&mut self, before: &str, node: Option<Node>) {
        self.push(before);
        self.push("{");
        node.into_iter().for_each(|node| self.node(node));
        self.push("}");
    }

    fn around(&mut self, before: &str, node: Node, after: &str) {
        self.push(before);
        self.row(node);
        self.push(after);
    }

    /// What scripts attach to.
    fn base(&mut self, node: Option<Node>) {
        let is_token = |node: &Node| matches!(element(*node).map(|token| &**token.tag()), Some("mi" | "mn" | "mo"));
        match node {
            Some(token) if is_token(&token) && token.has_children() => self.node(token),
            _ => self.group("", node),
        }
    }

    fn node(&mut self, node: Node) {
        match node.value() {
            Content::Text(text) => self.symbols(text.trim()),
            Content::Element(_) if self.depth == MAX_NESTING => {
                node.descendants().filter(|inner| element(*inner).is_none()).for_each(|text| self.node(text));
            }
            Content::Element(element) if !element.is_unrendered() => {
                self.depth += 1;
                self.element(node, element);
                self.depth -= 1;
            }
            _ => {}
        }
    }

    fn element(&mut self, node: Node, element: &Element) {
        let mut rest = parts(node);
        let (first, second, third) = (rest.next(), rest.next(), rest.next());
        match &**element.tag() {
            "mi" | "mn" | "mo" if node.children().all(|child| !child.has_children()) => self.token(node, element),
            "mtext" | "ms" if second.is_none() && first.is_some_and(|text| !text.has_children()) => {
                self.text(&own_text(node));
            }
            "mspace" => self.push("\\ "),
            "mfrac" => {
                let thickness =
                    element.get(tag!("linethickness")).map(|size| size.trim_end_matches(char::is_alphabetic));
                let has_no_bar = thickness.is_some_and(|size| size.parse() == Ok(0.0));
                self.group(if has_no_bar { "\\genfrac{}{}{0pt}{}" } else { "\\frac" }, first);
                self.group("", second);
            }
            "msqrt" => self.around("\\sqrt{", node, "}"),
            "mroot" => {
                self.push("\\sqrt[");
                second.into_iter().for_each(|index| self.node(index));
                self.group("]", first);
            }
            "msub" => self.scripts(first, second, None),
            "msup" => self.scripts(first, None, second),
            "msubsup" | "munderover" => self.scripts(first, second, third),
            name @ ("mover" | "munder") => self.stack(name == "mover", first, second),
            "mmultiscripts" => self.multiscripts(node),
            "mfenced" => self.fenced(node, element),
            "mtable" => {
                self.push("\\begin{matrix}");
                self.separated(node, " \\\\ ");
                self.push("\\end{matrix}");
            }
            "mtr" | "mlabeledtr" => self.separated(node, " & "),
            "menclose" => self.around("\\boxed{", node, "}"),
            "mphantom" => self.around("\\phantom{", node, "}"),
            "semantics" | "maction" => first.into_iter().for_each(|shown| self.node(shown)),
            _ => self.row(node),
        }
    }

    fn separated(&mut self, node: Node, separator: &str) {
        for (index, part) in parts(node).enumerate() {
            self.push(if index > 0 { separator } else { "" });
            self.node(part);
        }
    }

    fn scripts(&mut self, base: Option<Node>, below: Option<Node>, above: Option<Node>) {
        self.base(base);
        for (mark, script) in [("_", below), ("^", above)] {
            if script.is_some_and(|script| !is(script, &tag!("none"))) {
                self.group(mark, script);
            }
        }
    }

    fn multiscripts(&mut self, node: Node) {
        let all: Vec<_> = parts(node).collect();
        let mut sides = all.get(1..).unwrap_or_default().split(|part| is(*part, &tag!("mprescripts")));
        let (after, before) = (sides.next().unwrap_or_default(), sides.next().unwrap_or_default());
        for pair in before.chunks(2) {
            self.scripts(None, pair.first().copied(), pair.get(1).copied());
        }
        self.scripts(all.first().copied(), after.first().copied(), after.get(1).copied());
        for pair in after.chunks(2).skip(1) {
            self.scripts(None, pair.first().copied(), pair.get(1).copied());
        }
    }

    /// An accent, the limit of an operator, or anything else above or below.
    fn stack(&mut self, is_over: bool, base: Option<Node>, mark: Option<Node>) {
        let text = |node: Option<Node>| node.map(own_text).unwrap_or_default();
        let accent = match (is_over, text(mark).trim()) {
            (true, "^" | "ˆ" | "\u{302}") => "\\hat",
            (true, "~" | "˜" | "\u{303}") => "\\tilde",
            (true, "¯" | "‾" | "―" | "_" | "\u{304}" | "\u{305}") => "\\overline",
            (true, "→" | "\u{20d7}") => "\\vec",
            (true, "˙" | "." | "\u{307}") => "\\dot",
            (true, "¨" | "\u{308}") => "\\ddot",
            (true, "⏞") => "\\overbrace",
            (false, "⏟") => "\\underbrace",
            (false, "_" | "¯" | "―" | "\u{332}") => "\\underline",
            _ => "",
        };
        let operator = text(base);
        if !accent.is_empty() {
            self.group(accent, base);
        } else if is_function(operator.trim()) || operator.trim().starts_with(['∑', '∏', '∫', '⋃', '⋂']) {
            self.scripts(base, mark.filter(|_| !is_over), mark.filter(|_| is_over));
        } else {
            self.group(if is_over { "\\overset" } else { "\\underset" }, mark);
            self.group("", base);
        }
    }

    fn fenced(&mut self, node: Node, fence: &Element) {
        let mut separators = fence.get(tag!("separators")).unwrap_or(",").chars().filter(|next| !next.is_whitespace());
        let mut separator = String::new();
        self.symbols(fence.get(tag!("open")).unwrap_or("("));
        for part in parts(node) {
            self.symbols(&separator);
            self.node(part);
            separator = separators.next().map_or(separator, String::from);
        }
        self.symbols(fence.get(tag!("close")).unwrap_or(")"));
    }

    fn token(&mut self, node: Node, token: &Element) {
        let text = own_text(node);
        let text = text.trim();
        let is_word = text.len() > 1 && text.bytes().all(|byte| byte.is_ascii_alphabetic());
        let font = match token.get(tag!("mathvariant")) {
            _ if is_function(text) => return self.push(&format!("\\{text}")),
            Some("bold" | "bold-italic") => "\\mathbf{",
            Some("double-struck") => "\\mathbb{",
            Some("script") => "\\mathcal{",
            Some("fraktur") => "\\mathfrak{",
            _ if is_word => "\\mathrm{",
            _ => return self.symbols(text),
        };
        self.push(font);
        self.symbols(text);
        self.push("}");
    }

    fn text(&mut self, text: &str) {
        self.push("\\text{");
        for next in text.chars() {
            match next {
                '\\' => self.out.push_str("\\textbackslash "),
                '{' | '}' | '$' | '%' | '#' | '&' | '_' => self.out.extend(['\\', next]),
                _ => self.out.push(next),
            }
        }
        self.out.push('}');
    }

    fn symbols(&mut self, text: &str) {
        for next in text.chars() {
            match next {
                '{' | '}' | '$' | '%' | '#' | '&' | '_' => self.out.extend(['\\', next]),
                '−' => self.out.push('-'),
                '′' => self.out.push('\''),
                // Invisible operators, such as the one that applies a function.
                '\u{2061}'..='\u{2064}' | '\u{200b}' => {}
                _ => match command(next) {
                    Some(name) => self.out.extend(["\\", name]),
                    None => self.push(next.encode_utf8(&mut [0; 4])),
                },
            }
        }
    }
}

#[rustfmt::skip]
fn is_function(name: &str) -> bool {
    matches!(
        name,
        "sin" | "cos" | "tan" | "cot" | "sec" | "csc" | "sinh" | "cosh" | "tanh" | "arcsin" | "arccos" | "arctan" | "log"
            | "ln" | "exp" | "lim" | "min" | "max" | "sup" | "inf" | "det" | "dim" | "gcd" | "arg" | "deg" | "ker"
    )
}

/// Other characters stay as they are, which KaTeX and MathJax read.
#[rustfmt::skip]
fn command(symbol: char) -> Option<&'static str> {
    Some(match symbol {
        'α' => "alpha", 'β' => "beta", 'γ' => "gamma", 'δ' => "delta", 'ϵ' => "epsilon", 'ε' => "varepsilon",
        'ζ' => "zeta", 'η' => "eta", 'θ' => "theta", 'ι' => "iota", 'κ' => "kappa", 'λ' => "lambda", 'μ' => "mu",
        'ν' => "nu", 'ξ' => "xi", 'π' => "pi", 'ρ' => "rho", 'σ' => "sigma", 'τ' => "tau", 'υ' => "upsilon",
        'ϕ' => "phi", 'φ' => "varphi", 'χ' => "chi", 'ψ' => "psi", 'ω' => "omega", 'Γ' => "Gamma", 'Δ' => "Delta",
        'Θ' => "Theta", 'Λ' => "Lambda", 'Ξ' => "Xi", 'Π' => "Pi", 'Σ' => "Sigma", 'Φ' => "Phi", 'Ψ' => "Psi",
        'Ω' => "Omega", '∑' => "sum", '∏' => "prod", '∫' => "int", '∬' => "iint", '∮' => "oint", '⋃' => "bigcup",
        '⋂' => "bigcap", '∞' => "infty", '∂' => "partial", '∇' => "nabla", '±' => "pm", '∓' => "mp", '×' => "times",
        '÷' => "div", '⋅' | '·' => "cdot", '∘' => "circ", '∗' => "ast", '⊕' => "oplus", '⊗' => "otimes", '≤' => "leq",
        '≥' => "geq", '≠' => "neq", '≈' => "approx", '≡' => "equiv", '∼' => "sim", '≅' => "cong", '∝' => "propto",
        '≪' => "ll", '≫' => "gg", '∈' => "in", '∉' => "notin", '⊂' => "subset", '⊆' => "subseteq", '⊃' => "supset",
        '⊇' => "supseteq", '∪' => "cup", '∩' => "cap", '∖' => "setminus", '∅' => "emptyset", '∀' => "forall",
        '∃' => "exists", '¬' => "neg", '∧' => "wedge", '∨' => "vee", '→' => "to", '←' => "leftarrow",
        '↔' => "leftrightarrow", '⇒' => "Rightarrow", '⇐' => "Leftarrow", '⇔' => "Leftrightarrow", '↦' => "mapsto",
        '…' => "ldots", '⋯' => "cdots", '⋮' => "vdots", '⋱' => "ddots", '⟨' => "langle", '⟩' => "rangle",
        '⌊' => "lfloor", '⌋' => "rfloor", '⌈' => "lceil", '⌉' => "rceil", '∣' => "mid", '‖' | '∥' => "Vert",
        '⊥' => "perp", '∠' => "angle", 'ℏ' => "hbar", 'ℓ' => "ell", 'ℝ' => "mathbb{R}", 'ℕ' => "mathbb{N}",
        'ℤ' => "mathbb{Z}", 'ℚ' => "mathbb{Q}", 'ℂ' => "mathbb{C}", '\\' => "backslash",
        _ => return None,
    })
}
