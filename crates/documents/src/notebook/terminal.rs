//! A program's output as Jupyter shows it: without colours, and with only the last state of a progress bar.

use natives_text::Styled;

pub fn as_seen(text: &str) -> String {
    let mut seen = String::new();
    for line in text.split_inclusive('\n') {
        let (content, ending) = line.strip_suffix('\n').map_or((line, ""), |content| (content, "\n"));
        if content.contains(is_control) {
            seen.push_str(overwritten(content).trim_end());
        } else {
            seen.push_str(content);
        }
        seen.push_str(ending);
    }
    seen
}

fn is_control(character: char) -> bool {
    character.is_control() && character != '\t'
}

fn overwritten(line: &str) -> String {
    let mut columns: Vec<char> = Vec::new();
    for pass in line.split('\r') {
        if pass.contains("\x1b[K") || pass.contains("\x1b[2K") {
            columns.clear();
        }
        let (units, mut column) = (Vec::from_iter(pass.encode_utf16()), 0usize);
        for character in char::decode_utf16(Styled::scan(&units).plain.iter().copied()).flatten() {
            if character == '\u{8}' {
                column = column.saturating_sub(1);
                columns.truncate(column);
            } else if !is_control(character) {
                match columns.get_mut(column) {
                    Some(old) => *old = character,
                    None => columns.push(character),
                }
                column += 1;
            }
        }
    }
    columns.into_iter().collect()
}
