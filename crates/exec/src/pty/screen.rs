//! The emulated screen, on Alacritty's terminal.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use alacritty_terminal::{
    Term,
    event::{Event, EventListener},
    grid::Dimensions,
    index::{Column, Line, Point},
    term::{
        Config, Osc52,
        cell::{Cell, Flags},
    },
    vte::ansi::{Color, NamedColor, Rgb},
};
use natives_base::CancelToken;
use parking_lot::{Mutex, MutexGuard};
use portable_pty::PtySize;
use tokio::sync::watch;

use super::bounded::{self, BoundedParser};
use crate::output::TimeSlice;

/// Enough for a program's last words. What is left after it is not drawn.
const MAX_DRAWING_AFTER_STOP: Duration = Duration::from_millis(20);
/// Marks a cell as old. Colours are never read, no program can choose this one, and printing over a cell replaces it.
const OLD: Color = Color::Named(NamedColor::Cursor);

pub struct Screen {
    emulator: Mutex<(BoundedParser, Term<Answers>)>,
    answers: Answers,
    drawing_after_stop: Mutex<Duration>,
    /// Counts changes, and is `None` once there can be no more.
    version: watch::Sender<Option<u64>>,
}

impl Screen {
    pub fn new(size: PtySize, scrollback: usize) -> Self {
        let answers = Answers::default();
        let config = Config { scrolling_history: scrollback, osc52: Osc52::Disabled, ..Config::default() };
        let emulator = Mutex::new((BoundedParser::default(), Term::new(config, &Size(size), answers.clone())));
        Self { emulator, answers, drawing_after_stop: Mutex::default(), version: watch::Sender::new(Some(0)) }
    }

    /// Draws a program's output. Returns the answers to the queries in it.
    ///
    /// A few bytes can repaint the whole screen, so output is drawn in turns, and the host may look between them.
    pub async fn feed(&self, mut bytes: &[u8], slice: &mut TimeSlice, token: &CancelToken) -> String {
        while *self.drawing_after_stop.lock() < MAX_DRAWING_AFTER_STOP {
            let (is_done, spent) = self.take_turn(&mut bytes, slice);
            if token.reason().is_some() {
                *self.drawing_after_stop.lock() += spent;
            }
            if is_done {
                break;
            }
            slice.yield_if_over().await;
        }
        self.touch();
        std::mem::take(&mut self.answers.0.lock())
    }

    /// Returns whether all is drawn, and how long it took.
    fn take_turn(&self, bytes: &mut &[u8], slice: &TimeSlice) -> (bool, Duration) {
        let (mut emulator, began) = (self.emulator.lock(), Instant::now());
        let (parser, terminal) = &mut *emulator;
        let mut is_done = !parser.step(terminal, bytes);
        while !is_done && !slice.is_over() {
            is_done = !parser.step(terminal, bytes);
        }
        MutexGuard::unlock_fair(emulator);
        (is_done, began.elapsed())
    }

    pub fn resize(&self, size: PtySize) {
        bounded::resize(&mut self.emulator.lock().1, size.cols.into(), size.rows.into());
        self.touch();
    }

    fn touch(&self) {
        self.version.send_modify(|version| *version = version.map(|count| count + 1));
    }

    pub fn freeze(&self) {
        self.version.send_replace(None);
    }

    pub fn version(&self) -> Option<u64> {
        *self.version.borrow()
    }

    pub async fn changed(&self, since: u64) {
        let _ = self.version.subscribe().wait_for(|version| *version != Some(since)).await;
    }

    /// The rows, and the cursor's row and column. With `scrollback`, the rows above the screen are put there.
    pub fn rows(&self, scrollback: Option<&mut Vec<String>>) -> (Vec<String>, (usize, usize)) {
        let terminal = &self.emulator.lock().1;
        if let Some(scrollback) = scrollback {
            scrollback.extend((terminal.topmost_line().0..0).map(|line| row_text(terminal, Line(line), 0)));
        }
        let Point { line, column } = terminal.grid().cursor.point;
        (lines(terminal).map(|line| row_text(terminal, line, 0)).collect(), (line.0 as usize, column.0))
    }

    /// The text as it was printed: wrapped rows are joined, and the spaces before the cursor are kept.
    pub fn text(&self) -> String {
        let terminal = &self.emulator.lock().1;
        lines(terminal).map(|line| printed_text(terminal, line)).collect()
    }

    /// Leaves what is there now out of `new_lines`, wherever it scrolls. Returns the cursor's line.
    pub fn mark(&self) -> String {
        let terminal = &mut self.emulator.lock().1;
        let rows = all_lines(terminal);
        for line in &rows {
            let cells = terminal.grid_mut()[*line][Column(0)..].iter_mut();
            cells.filter(|cell| is_new(cell)).for_each(|cell| cell.fg = OLD);
        }
        let cursor = terminal.grid().cursor.point.line;
        let at_cursor = rows.chunk_by(|line, _| wraps(terminal, *line)).find(|rows| rows.contains(&cursor));
        joined_text(terminal, at_cursor.unwrap_or_default())
    }

    /// The lines on and above the screen in which something was printed since `mark`, and the blank ones among them.
    pub fn new_lines(&self) -> Vec<String> {
        let terminal = &self.emulator.lock().1;
        let has_news = |line: &Line| terminal.grid()[*line][Column(0)..].iter().any(is_new);
        let mut found = Vec::new();
        for rows in all_lines(terminal).chunk_by(|line, _| wraps(terminal, *line)) {
            if rows.iter().any(has_news) {
                found.push(joined_text(terminal, rows));
            } else if !found.is_empty() && joined_text(terminal, rows).is_empty() {
                found.push(String::new());
            }
        }
        found
    }
}

fn is_new(cell: &Cell) -> bool {
    cell.c != ' ' && cell.fg != OLD
}

/// With those above the screen.
fn all_lines(terminal: &Term<Answers>) -> Vec<Line> {
    (terminal.topmost_line().0..=terminal.bottommost_line().0).map(Line).collect()
}

fn wraps(terminal: &Term<Answers>, line: Line) -> bool {
    terminal.grid()[line][terminal.last_column()].flags.contains(Flags::WRAPLINE)
}

/// With its line break, unless it wraps.
fn printed_text(terminal: &Term<Answers>, line: Line) -> String {
    if wraps(terminal, line) {
        return row_text(terminal, line, terminal.columns());
    }
    let cursor = terminal.grid().cursor.point;
    row_text(terminal, line, if line == cursor.line { cursor.column.0 } else { 0 }) + "\n"
}

fn joined_text(terminal: &Term<Answers>, rows: &[Line]) -> String {
    rows.iter().map(|line| printed_text(terminal, *line)).collect::<String>().trim_end_matches('\n').into()
}

fn lines(terminal: &Term<Answers>) -> impl Iterator<Item = Line> {
    (0..terminal.screen_lines()).map(Line::from)
}

/// Blanks at the end are kept only within the first `least_columns`.
fn row_text(terminal: &Term<Answers>, line: Line, least_columns: usize) -> String {
    let (mut text, mut kept) = (String::with_capacity(terminal.columns()), 0);
    for (column, cell) in terminal.grid()[line][Column(0)..].iter().enumerate() {
        let is_hidden = cell.flags.contains(Flags::HIDDEN);
        let is_spacer = cell.flags.intersects(Flags::WIDE_CHAR_SPACER | Flags::LEADING_WIDE_CHAR_SPACER);
        if is_hidden || !is_spacer {
            text.push(if is_hidden || cell.c == '\t' { ' ' } else { cell.c });
        }
        text.extend(cell.zerowidth().filter(|_| !is_hidden).unwrap_or_default());
        if column < least_columns || !text.ends_with(' ') {
            kept = text.len();
        }
    }
    text.truncate(kept);
    text
}

struct Size(PtySize);

impl Dimensions for Size {
    fn total_lines(&self) -> usize {
        self.screen_lines()
    }

    fn screen_lines(&self) -> usize {
        self.0.rows.into()
    }

    fn columns(&self) -> usize {
        self.0.cols.into()
    }
}

#[derive(Clone, Default)]
struct Answers(Arc<Mutex<String>>);

impl EventListener for Answers {
    fn send_event(&self, event: Event) {
        let answer = match event {
            Event::PtyWrite(answer) => answer,
            // Programs ask in order to choose between a light and a dark theme. This terminal is white on black.
            Event::ColorRequest(index, word) if index >= NamedColor::Foreground as usize => {
                let level = if index == NamedColor::Background as usize { 0 } else { 255 };
                word(Rgb { r: level, g: level, b: level })
            }
            _ => return,
        };
        self.0.lock().push_str(&answer);
    }
}
