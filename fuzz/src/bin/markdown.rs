//! Any page converts, and text stays text: in any element, the Markdown renders to the same characters.
#![no_main]

use natives_base::CancelToken;
use natives_html::{Html, Served, Settings, extract_content, to_markdown};
use pulldown_cmark::{Event, Options, Parser};

#[rustfmt::skip]
const PLACES: [(&str, &str); 9] = [
    ("<p>", ""), ("<h2>", ""), ("<ul><li>", ""), ("<blockquote>", ""), ("<b>", "</b>"), ("<a href=u>", "</a>"),
    ("<code>", "</code>"), ("<pre>", ""), ("<table><tr><th>", ""),
];

fn visible(text: &str) -> String {
    text.chars().filter(|character| !character.is_whitespace()).collect()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [choice, bytes @ ..] = bytes else { return };
    let token = CancelToken::default();
    let settings = Settings { clean_content: choice & 0x80 != 0, ..Settings::default() };
    let source = Html::Bytes(bytes.into(), None);
    for outcome in [to_markdown(&source, &settings, &token).err(), extract_content(&source, &settings, &token).err()] {
        // Binary data is refused.
        assert!(outcome.is_none_or(|error| error.code == "ERR_LIMIT" || bytes.contains(&0)));
    }

    let served = Served { bytes: bytes.into(), encoding: None, is_html: choice & 0x40 != 0, is_cut: false };
    let header = str::from_utf8(bytes).ok().filter(|_| choice & 0x20 != 0);
    let refresh = served.refresh(&"https://a.example/".parse().unwrap(), header, &token);
    assert!(refresh.err().is_none_or(|error| error.code == "ERR_LIMIT" || bytes.contains(&0)));
    if let Ok(decoded) = served.decode(&token) {
        assert!(decoded.invalid_in.is_none() || decoded.text.contains('\u{fffd}'));
    }

    // TeX is left as it is on purpose, and this renderer does not know it.
    let is_plain = |text: &&str| !["$", "\\(", "\\[", "\\begin"].iter().any(|start| text.contains(start));
    let Some(text) = str::from_utf8(bytes).ok().filter(is_plain) else { return };
    let text: String =
        text.chars().filter(|character| character.is_ascii_graphic() || " \né日".contains(*character)).collect();
    if !is_plain(&&*text) {
        return;
    }
    let (open, close) = PLACES[usize::from(*choice) % PLACES.len()];
    let html = format!("{open}{}{close}", text.replace('&', "&amp;").replace('<', "&lt;"));
    let markdown = to_markdown(&Html::Text(html), &Settings::default(), &token).unwrap();
    let rendered =
        Parser::new_ext(&markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH).filter_map(|event| {
            match event {
                Event::Text(text) | Event::Code(text) => Some(text.into_string()),
                _ => None,
            }
        });
    assert_eq!(visible(&rendered.collect::<String>()), visible(&text), "{markdown:?}");
});
