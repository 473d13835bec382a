//! Bounds on the time and memory that a program's output can take in the emulator, which trusts it.

use alacritty_terminal::{
    Term,
    event::EventListener,
    grid::Dimensions,
    term::{cell::Flags, test::TermSize},
    vte::ansi::{
        Attr, CharsetIndex, ClearMode, Handler, LineClearMode, Mode, PrivateMode, Processor, StandardCharset,
        TabulationClearMode, Timeout,
    },
};
use unicode_width::UnicodeWidthChar;

/// A step draws no more characters than this, and ends after the first escape that may repaint the screen.
const STEP_BYTES: usize = 128;
/// Of an OSC sequence the screen needs only a colour query. The parser would keep all of it.
const MAX_OSC_BYTES: usize = 256;
/// Unicode's stream-safe limit on the marks of one character.
const MAX_MARKS: usize = 30;
/// The cells that one step of a resize may allocate.
const MAX_RESIZE_CELLS: usize = 2_000_000;

const BEL: u8 = 0x07;
const CAN: u8 = 0x18;
const SUB: u8 = 0x1a;
const ESC: u8 = 0x1b;

/// As much of the parser's state as is needed to find the end of an escape.
#[derive(Default, Clone, Copy)]
enum State {
    #[default]
    Text,
    Escape,
    Csi,
    /// With its length so far.
    Osc(usize),
}

#[derive(Default)]
pub struct BoundedParser {
    parser: Processor<DrawAtOnce>,
    state: State,
    /// What is left of a repeat (`CSI n b`).
    repeat: (char, usize),
}

impl BoundedParser {
    /// Draws the start of `bytes`, and removes it. Returns false once nothing was left to draw.
    pub fn step<T: EventListener>(&mut self, terminal: &mut Term<T>, bytes: &mut &[u8]) -> bool {
        let (character, count) = std::mem::take(&mut self.repeat);
        let mut bounded = Bounded { terminal, drawn: 0, repeat: (character, 0) };
        if count > 0 {
            (0..count.min(STEP_BYTES)).for_each(|_| bounded.input(character));
            self.repeat = (character, count.saturating_sub(STEP_BYTES));
            return true;
        }
        if let State::Osc(MAX_OSC_BYTES..) = self.state {
            *bytes = &bytes[bytes.iter().take_while(|byte| !matches!(**byte, BEL | CAN | SUB | ESC)).count()..];
        }
        let (step, rest) = bytes.split_at(self.measure_step(bytes));
        self.parser.advance(&mut bounded, step);
        (self.repeat, *bytes) = (bounded.repeat, rest);
        !step.is_empty()
    }

    fn measure_step(&mut self, bytes: &[u8]) -> usize {
        // The rest of a character goes alone: vte loses what follows it, if that ends inside another character.
        let continuation = bytes.iter().take(3).take_while(|byte| **byte & 0xc0 == 0x80).count();
        let bytes = &bytes[..bytes.len().min(if continuation > 0 { continuation } else { STEP_BYTES })];
        let ends_step = |byte: &u8| {
            let before = self.state;
            self.state = match (before, *byte) {
                (_, ESC) => State::Escape,
                (State::Text, _) | (_, CAN | SUB) | (State::Osc(_), BEL) => State::Text,
                (State::Escape, b'[') => State::Csi,
                (State::Escape, b']') => State::Osc(0),
                (State::Escape, 0x30..=0x7e) | (State::Csi, 0x40..=0x7e) => State::Text,
                // After an intermediate, "[" and "]" start nothing. The final byte opens the next step.
                (State::Escape, 0x20..=0x2f) => State::Text,
                (State::Osc(length), _) => State::Osc(length + 1),
                (state, _) => state,
            };
            // Styles are the most common escapes, and cost nothing.
            matches!((before, self.state), (State::Escape | State::Csi, State::Text)) && *byte != b'm'
        };
        bytes.iter().position(ends_step).map_or(bytes.len(), |last| last + 1)
    }
}

/// Goes through sizes in between where the change is extreme. In one step the emulator would hold the new rows at the
/// old width, and a copy of the rest of each row for every row that it wraps into.
pub fn resize<T>(terminal: &mut Term<T>, columns: usize, rows: usize) {
    while (terminal.columns(), terminal.screen_lines()) != (columns, rows) {
        let width = terminal.columns();
        let height = rows.min(terminal.screen_lines().max(MAX_RESIZE_CELLS / width));
        let max_ratio = (MAX_RESIZE_CELLS / (width * (height + terminal.history_size()))).max(2);
        terminal.resize(TermSize::new(columns.max(width / max_ratio), height));
    }
}

/// Passes on what changes the text, the cursor or a mode. Titles, hyperlinks and palettes are never read, so not kept.
struct Bounded<'a, T> {
    terminal: &'a mut Term<T>,
    drawn: usize,
    repeat: (char, usize),
}

impl<T> Bounded<'_, T> {
    fn marks_at_cursor(&self) -> usize {
        let grid = self.terminal.grid();
        let point = grid.cursor.point;
        let column = if grid.cursor.input_needs_wrap { point.column.0 } else { point.column.saturating_sub(1) };
        let row = &grid[point.line][..];
        let is_spacer = row[column].flags.contains(Flags::WIDE_CHAR_SPACER);
        row[column.saturating_sub(is_spacer.into())].zerowidth().map_or(0, <[char]>::len)
    }
}

macro_rules! forward {
    ($($name:ident($($argument:ident: $type:ty),*);)*) => {
        $(fn $name(&mut self, $($argument: $type),*) {
            self.terminal.$name($($argument),*)
        })*
    };
}

impl<T: EventListener> Handler for Bounded<'_, T> {
    fn input(&mut self, character: char) {
        self.drawn += 1;
        // Only a repeat, which ends its step, has more characters than bytes. One more may come from the step before.
        if self.drawn > STEP_BYTES + 1 {
            self.repeat = (character, self.repeat.1 + 1);
        } else if character.is_ascii() || character.width() != Some(0) || self.marks_at_cursor() < MAX_MARKS {
            self.terminal.input(character);
        }
    }

    /// With no tab stop to its left, the emulator would search the row `count` times.
    fn move_backward_tabs(&mut self, count: u16) {
        for _ in 0..count {
            let before = self.terminal.grid().cursor.point;
            self.terminal.move_backward_tabs(1);
            if self.terminal.grid().cursor.point == before {
                break;
            }
        }
    }

    forward! {
        goto(line: i32, column: usize); goto_line(line: i32); goto_col(column: usize);
        move_up(count: usize); move_down(count: usize); move_forward(count: usize); move_backward(count: usize);
        move_up_and_cr(count: usize); move_down_and_cr(count: usize);
        backspace(); carriage_return(); linefeed(); newline(); reverse_index();
        save_cursor_position(); restore_cursor_position();
        put_tab(count: u16); move_forward_tabs(count: u16);
        set_horizontal_tabstop(); set_tabs(interval: u16); clear_tabs(mode: TabulationClearMode);
        scroll_up(count: usize); scroll_down(count: usize); set_scrolling_region(top: usize, bottom: Option<usize>);
        insert_blank(count: usize); insert_blank_lines(count: usize);
        delete_chars(count: usize); delete_lines(count: usize); erase_chars(count: usize);
        clear_line(mode: LineClearMode); clear_screen(mode: ClearMode); reset_state(); decaln();
        terminal_attribute(attribute: Attr);
        set_mode(mode: Mode); unset_mode(mode: Mode); report_mode(mode: Mode);
        set_private_mode(mode: PrivateMode); unset_private_mode(mode: PrivateMode); report_private_mode(mode: PrivateMode);
        set_keypad_application_mode(); unset_keypad_application_mode();
        set_active_charset(index: CharsetIndex); configure_charset(index: CharsetIndex, charset: StandardCharset);
        identify_terminal(intermediate: Option<char>); device_status(query: usize); text_area_size_chars();
        dynamic_color_sequence(prefix: String, index: usize, terminator: &str);
    }
}

/// Turns off synchronised updates, which hold output back until an end mark or a timer.
#[derive(Default)]
struct DrawAtOnce;

impl Timeout for DrawAtOnce {
    fn set_timeout(&mut self, _: std::time::Duration) {}

    fn clear_timeout(&mut self) {}

    fn pending_timeout(&self) -> bool {
        false
    }
}
