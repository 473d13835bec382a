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
    term::{Config, Osc52, cell::Flags},
    vte::ansi::{NamedColor, Processor, Rgb, Timeout},
};
use parking_lot::{Mutex, MutexGuard};
use portable_pty::PtySize;
use tokio::sync::watch;

/// A few bytes can repaint the whole screen, so output is taken in steps, and the host may look between them.
const STEP_BYTES: usize = 128;
const LONGEST_TURN: Duration = Duration::from_millis(1);

pub struct Screen {
    emulator: Mutex<(Processor<DrawAtOnce>, Term<Answers>)>,
    answers: Answers,
    /// Counts changes, and is `None` once there can be no more.
    version: watch::Sender<Option<u64>>,
}

impl Screen {
    pub fn new(size: PtySize) -> Self {
        let answers = Answers::default();
        let config = Config { scrolling_history: 0, osc52: Osc52::Disabled, ..Config::default() };
        let emulator = Mutex::new((Processor::new(), Term::new(config, &Size(size), answers.clone())));
        Self { emulator, answers, version: watch::Sender::new(Some(0)) }
    }

    /// Draws a program's output. Returns the answers to the queries in it.
    pub async fn feed(&self, bytes: &[u8]) -> String {
        let mut steps = bytes.chunks(STEP_BYTES);
        while !self.take_turn(&mut steps) {
            tokio::task::yield_now().await;
        }
        self.touch();
        std::mem::take(&mut self.answers.0.lock())
    }

    /// Returns whether all steps are done.
    fn take_turn(&self, steps: &mut std::slice::Chunks<u8>) -> bool {
        let (mut emulator, began) = (self.emulator.lock(), Instant::now());
        let (parser, terminal) = &mut *emulator;
        let is_done = steps.all(|step| {
            parser.advance(terminal, step);
            began.elapsed() < LONGEST_TURN
        });
        MutexGuard::unlock_fair(emulator);
        is_done
    }

    pub fn resize(&self, size: PtySize) {
        self.emulator.lock().1.resize(Size(size));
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

    /// The rows, and the cursor's row and column.
    pub fn rows(&self) -> (Vec<String>, (usize, usize)) {
        let terminal = &self.emulator.lock().1;
        let Point { line, column } = terminal.grid().cursor.point;
        (lines(terminal).map(|line| row_text(terminal, line, 0)).collect(), (line.0 as usize, column.0))
    }

    /// The text as it was printed: wrapped rows are joined, and the spaces before the cursor are kept.
    pub fn text(&self) -> String {
        let terminal = &self.emulator.lock().1;
        let (cursor, mut text) = (terminal.grid().cursor.point, String::new());
        for line in lines(terminal) {
            if terminal.grid()[line][terminal.last_column()].flags.contains(Flags::WRAPLINE) {
                text += &row_text(terminal, line, terminal.columns());
            } else {
                text += &row_text(terminal, line, if line == cursor.line { cursor.column.0 } else { 0 });
                text.push('\n');
            }
        }
        text
    }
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

/// Turns off synchronised updates, which hold output back until an end mark or a timer.
#[derive(Default)]
struct DrawAtOnce;

impl Timeout for DrawAtOnce {
    fn set_timeout(&mut self, _: Duration) {}

    fn clear_timeout(&mut self) {}

    fn pending_timeout(&self) -> bool {
        false
    }
}
