//! Escapes and text layout: rows fit, nothing visible is lost or added, and slices add up.
#![no_main]

use natives_text::Styled;

const TAB_WIDTH: usize = 4;

fn plain(text: &[u16]) -> Vec<u16> {
    // The guard keeps a leading byte-order mark from being dropped.
    Styled::scan(&[&[0x7c], text].concat()).plain[1..].to_vec()
}

fn without_blanks(text: &[u16]) -> Vec<u16> {
    text.iter().copied().filter(|unit| !matches!(unit, 0x09 | 0x0a | 0x0d | 0x20)).collect()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [width, start, text @ ..] = bytes else { return };
    let (width, start) = (usize::from(width % 24), usize::from(start % 24));
    // Invalid bytes stand for lone surrogates.
    let units = String::from_utf8_lossy(text)
        .encode_utf16()
        .map(|unit| if unit == 0xfffd { 0xd83d } else { unit })
        .collect::<Vec<_>>();
    let text = Styled::scan(&units);

    let mut shown = Vec::new();
    for row in natives_text::wrap(&text, width, TAB_WIDTH).unwrap().iter().map(plain) {
        let (mut rest, mut visible) = (&row[..], 0);
        while !rest.is_empty() {
            let (length, columns) = natives_text::first_grapheme(rest, TAB_WIDTH);
            (rest, visible) = (&rest[length..], visible + usize::from(columns > 0));
        }
        assert!(natives_text::width(&row, TAB_WIDTH) <= width || visible == 1);
        shown.extend(row);
    }
    assert_eq!(without_blanks(&shown), without_blanks(&text.plain));

    let (left, left_width) = natives_text::slice(&text, 0, start, false, TAB_WIDTH);
    assert!(text.plain.starts_with(&plain(&left)));
    assert_eq!(natives_text::width(&plain(&left), TAB_WIDTH), left_width);
    let (_, right_width) = natives_text::slice(&text, start, usize::MAX, false, TAB_WIDTH);
    assert_eq!(left_width + right_width, natives_text::width(&text.plain, TAB_WIDTH));
    assert!(natives_text::slice(&text, start, width, true, TAB_WIDTH).1 <= width);

    let truncated = natives_text::truncate(&text, width, "", false, TAB_WIDTH).unwrap();
    assert!(natives_text::width(&plain(&truncated), TAB_WIDTH) <= width);
    let printable = String::from_utf16(&text.printable()).unwrap();
    assert!(printable.chars().all(|character| !character.is_control() || matches!(character, '\n' | '\t')));
});
