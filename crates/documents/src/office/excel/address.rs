//! The names of cells. Rows and columns count from 1.

/// XFD.
pub const MAX_COLUMN: u32 = 16_384;
/// Excel ends at 1,048,576, and LibreOffice can go on to this.
pub const MAX_ROW: u32 = 1 << 24;

/// The column of `B7`, and the rest.
pub fn split(address: &str) -> (u32, &str) {
    let row = address.trim_start_matches(|letter: char| letter.is_ascii_alphabetic());
    let letters = address[..address.len() - row.len()].bytes();
    (letters.fold(0, |column: u32, letter| column.saturating_mul(26).saturating_add((letter & 0x1f).into())), row)
}

pub fn column_name(column: u32) -> String {
    match column.checked_sub(1) {
        Some(index) => format!("{}{}", column_name(index / 26), char::from(b'A' + (index % 26) as u8)),
        None => String::new(),
    }
}

/// Adds to runs of numbers that come in rising order.
pub fn extend_runs(runs: &mut Vec<(u32, u32)>, first: u32, last: u32) {
    match runs.last_mut() {
        Some((_, end)) if end.saturating_add(1) == first => *end = last,
        _ => runs.push((first, last)),
    }
}

/// Such as `A-C, XFD`.
pub fn list_runs(runs: &[(u32, u32)], name: fn(u32) -> String) -> String {
    let named =
        |&(first, last): &_| if first == last { name(first) } else { format!("{}-{}", name(first), name(last)) };
    runs.iter().map(named).collect::<Vec<_>>().join(", ")
}
