//! Writes blocks inside quotations and lists. A container appears only once something is written in it.

use natives_base::{CancelToken, Result};

use super::limits::check_output;

/// Markdown reads no more digits as a list marker.
const LAST_NUMBER: usize = 999_999_999;

/// What decides whether two neighbours need a blank line between them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Block {
    Paragraph,
    /// A heading, a rule or fenced code, which need no blank line on either side.
    Delimited,
    Table,
    Quote,
    /// With its bullet, or the character after its numbers.
    List(char),
}

enum Container {
    Document,
    Quote,
    List { number: Option<usize>, marker: char },
    Item { task: Option<bool> },
}

struct Frame {
    container: Container,
    /// Whether its children go without blank lines where they can.
    tight: bool,
    last_child: Option<Block>,
    /// The length of `Blocks::indent` outside it.
    outer_indent: usize,
}

pub struct Blocks<'a> {
    out: String,
    frames: Vec<Frame>,
    /// How many of the frames have been written to.
    started: usize,
    /// What continues the started frames on a new line.
    indent: String,
    /// Whether a line of text would continue the last block.
    in_paragraph: bool,
    token: &'a CancelToken,
}

impl<'a> Blocks<'a> {
    pub fn new(token: &'a CancelToken) -> Self {
        let document = Frame { container: Container::Document, tight: false, last_child: None, outer_indent: 0 };
        Self {
            out: String::new(),
            frames: vec![document],
            started: 1,
            indent: String::new(),
            in_paragraph: false,
            token,
        }
    }

    pub fn finish(self) -> String {
        self.out
    }

    fn open(&mut self, container: Container, tight: bool) {
        self.frames.push(Frame { container, tight, last_child: None, outer_indent: 0 });
    }

    pub fn open_quote(&mut self) {
        self.open(Container::Quote, false);
    }

    /// It also opens an item, for content that the page puts outside any.
    pub fn open_list(&mut self, number: Option<usize>, tight: bool) {
        self.open(Container::List { number, marker: ' ' }, tight);
        self.open(Container::Item { task: None }, tight);
    }

    pub fn in_item(&self) -> bool {
        matches!(self.frames.last(), Some(Frame { container: Container::Item { .. }, .. }))
    }

    /// An item stays open until the next, so that a list placed between two items nests in the first.
    pub fn next_item(&mut self) {
        let tight = self.frames.last().is_some_and(|item| item.tight);
        self.close();
        self.open(Container::Item { task: None }, tight);
    }

    /// Makes the current item a task, if nothing is written in it yet.
    pub fn mark_task(&mut self, done: bool) -> bool {
        let is_fresh = self.started < self.frames.len();
        match self.frames.last_mut().map(|frame| &mut frame.container) {
            Some(Container::Item { task: task @ None }) if is_fresh => *task = Some(done),
            _ => return false,
        }
        true
    }

    pub fn close_list(&mut self) {
        self.close();
        self.close();
    }

    pub fn close(&mut self) {
        if let Some(frame) = self.frames.pop()
            && self.started > self.frames.len()
        {
            self.started = self.frames.len();
            self.indent.truncate(frame.outer_indent);
        }
    }

    pub fn rule(&mut self) -> Result<()> {
        // In a list, dashes would join the bullet or underline the text above.
        self.write(Block::Delimited, if self.frames.len() == 1 { "---" } else { "***" })
    }

    /// Shows the current container though it has no content.
    pub fn keep_empty(&mut self) -> Result<()> {
        if self.started < self.frames.len() { self.write(Block::Delimited, "") } else { Ok(()) }
    }

    pub fn write(&mut self, block: Block, text: &str) -> Result<()> {
        if !self.out.is_empty() {
            self.out.push('\n');
            if self.needs_blank_line(block, text.is_empty()) {
                self.out.extend([self.indent.trim_end(), "\n"]);
            }
        }
        self.out.push_str(&self.indent);
        self.start_containers(block);
        for (index, line) in text.split('\n').enumerate() {
            if index % 1024 == 1023 {
                self.token.heartbeat()?;
            }
            if index > 0 {
                self.out.extend(["\n", &self.indent]);
            }
            if line.is_empty() {
                self.out.truncate(self.out.trim_end_matches(' ').len());
            }
            self.out.push_str(line);
            check_output(self.out.len())?;
        }
        self.frames[self.started - 1].last_child = Some(block);
        self.in_paragraph = block == Block::Paragraph;
        Ok(())
    }

    fn needs_blank_line(&self, block: Block, is_empty: bool) -> bool {
        let parent = &self.frames[self.started - 1];
        let after_text = parent.last_child == Some(Block::Paragraph);
        match self.frames.get(self.started).map(|frame| &frame.container) {
            _ if !parent.tight => true,
            Some(Container::Item { .. }) => false,
            _ if parent.last_child == Some(Block::Table) => true,
            Some(Container::Quote) => parent.last_child == Some(Block::Quote),
            // Only a list that starts at 1, with content, can interrupt a paragraph.
            Some(Container::List { number, .. }) => {
                after_text && (number.unwrap_or(1) != 1 || is_empty && self.frames.len() == self.started + 2)
            }
            _ => block == Block::Table || block == Block::Paragraph && self.in_paragraph,
        }
    }

    /// Writes the markers of the containers that begin with `block`.
    fn start_containers(&mut self, block: Block) {
        while self.started < self.frames.len() {
            let (outer, inner) = self.frames.split_at_mut(self.started);
            let holds_text = inner.len() == 1 && block == Block::Paragraph;
            let (parent, frame) = (&mut outer[self.started - 1], &mut inner[0]);
            frame.outer_indent = self.indent.len();
            match (&mut frame.container, &mut parent.container) {
                (Container::List { number, marker }, _) => {
                    let (usual, other) = if number.is_some() { ('.', ')') } else { ('-', '+') };
                    // The same marker would continue the list before, and three dashes on a line are a rule.
                    let is_taken = parent.last_child == Some(Block::List(usual)) || self.out.ends_with("- - ");
                    *marker = if is_taken && (number.is_none() || parent.last_child.is_some()) { other } else { usual };
                    parent.last_child = Some(Block::List(*marker));
                }
                (Container::Item { task }, Container::List { number, marker }) => {
                    let start = self.out.len();
                    if let Some(number) = number {
                        self.out.push_str(&(*number).min(LAST_NUMBER).to_string());
                        *number = number.saturating_add(1);
                    }
                    self.out.extend([*marker, ' ']);
                    self.indent.extend(std::iter::repeat_n(' ', self.out.len() - start));
                    if let Some(done) = task {
                        self.out.push_str(if *done { "[x] " } else { "[ ] " });
                        if !holds_text {
                            self.out.extend(["\n", &self.indent]);
                        }
                    }
                }
                _ => {
                    self.out.push_str("> ");
                    self.indent.push_str("> ");
                    parent.last_child = Some(Block::Quote);
                }
            }
            self.started += 1;
        }
    }
}
