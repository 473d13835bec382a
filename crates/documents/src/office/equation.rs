//! Office's equations as one would type them: `x=(-b±√(b^2-4ac))/(2a)`.

use super::tree::Element;

pub fn text(element: Element) -> String {
    let part = |name| element.child(name).map(text).unwrap_or_default();
    let properties = element.children().find(|child| child.name().ends_with("Pr"));
    // No sign takes more bytes, and a separator is written many times.
    let sign = |name, usual| properties.and_then(|it| it.value(name)).filter(|sign| sign.len() <= 4).unwrap_or(usual);
    let joined = |name, separator: &str| element.all(name).map(text).collect::<Vec<_>>().join(separator);
    let scripts = || script('_', part("sub")) + &script('^', part("sup"));
    match element.name() {
        "t" => element.text().into(),
        "del" | "moveFrom" => String::new(),
        "f" if sign("type", "bar") == "noBar" => format!("{}¦{}", part("num"), part("den")),
        "f" => format!("{}/{}", grouped(part("num")), grouped(part("den"))),
        "sSup" | "sSub" | "sSubSup" => part("e") + &scripts(),
        "sPre" => scripts() + " " + &part("e"),
        "rad" => match part("deg") {
            degree if degree.is_empty() => format!("√{}", grouped(part("e"))),
            degree => format!("{}^(1/{})", grouped(part("e")), grouped(degree)),
        },
        "nary" => format!("{}{} {}", sign("chr", "∫"), scripts(), part("e")),
        "d" => format!("{}{}{}", sign("begChr", "("), joined("e", sign("sepChr", "|")), sign("endChr", ")")),
        "func" => match part("e") {
            argument if argument.starts_with('(') => part("fName") + &argument,
            argument => format!("{}({argument})", part("fName")),
        },
        "limLow" => part("e") + &script('_', part("lim")),
        "limUpp" => part("e") + &script('^', part("lim")),
        "acc" => grouped(part("e")) + sign("chr", "\u{302}"),
        "bar" => grouped(part("e")) + if sign("pos", "bot") == "top" { "\u{305}" } else { "\u{332}" },
        "m" => joined("mr", "; "),
        "mr" => joined("e", ", "),
        "eqArr" => joined("e", "; "),
        "oMathPara" => joined("oMath", "\n"),
        _ => sequence(element),
    }
}

/// A space ends a script or a fraction, so that `x^k a` is not `x^ka`.
fn sequence(element: Element) -> String {
    let (mut all, mut is_open_ended) = (String::new(), false);
    for (child, piece) in element.children().map(|child| (child, text(child))).filter(|(_, piece)| !piece.is_empty()) {
        all.extend([if is_open_ended && piece.starts_with(char::is_alphanumeric) { " " } else { "" }, &piece]);
        is_open_ended = matches!(child.name(), "sSup" | "sSub" | "sSubSup" | "f" | "rad" | "nary");
    }
    all
}

fn script(sign: char, text: String) -> String {
    if text.is_empty() { text } else { format!("{sign}{}", grouped(text)) }
}

fn grouped(text: String) -> String {
    let is_bracketed =
        text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).is_some_and(|it| !it.contains(')'));
    let is_single = text.chars().nth(1).is_none() || text.bytes().all(|byte| byte.is_ascii_digit());
    if is_bracketed || is_single { text } else { format!("({text})") }
}
