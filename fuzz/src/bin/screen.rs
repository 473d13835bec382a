//! A screen does not depend on where the output is cut, and no cell grows without bound.
#![no_main]

use alacritty_terminal::{
    Term,
    event::VoidListener,
    term::{Config, test::TermSize},
};
use natives_exec::pty::{BoundedParser, resize};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [columns, rows, piece_bytes, output @ ..] = bytes else { return };
    let (columns, rows) = (usize::from(columns % 12) + 2, usize::from(rows % 6) + 1);
    let draw = |output: &[u8], piece_bytes: usize| {
        let config = Config { scrolling_history: 0, ..Config::default() };
        let (mut parser, mut terminal) =
            (BoundedParser::default(), Term::new(config, &TermSize::new(columns, rows), VoidListener));
        for mut piece in output.chunks(piece_bytes) {
            while parser.step(&mut terminal, &mut piece) {}
            assert!(piece.is_empty());
        }
        resize(&mut terminal, rows + 1, columns);
        let cells: Vec<_> = terminal.grid().display_iter().map(|cell| cell.cell.clone()).collect();
        assert!(cells.iter().all(|cell| cell.hyperlink().is_none() && cell.zerowidth().map_or(0, <[char]>::len) <= 30));
        cells
    };
    let whole = draw(output, usize::MAX);
    // vte shows a C1 control or a broken character in another way when it is split.
    if str::from_utf8(output).is_ok() && !output.contains(&0xc2) {
        assert_eq!(whole, draw(output, usize::from(*piece_bytes) + 1));
    }
});
