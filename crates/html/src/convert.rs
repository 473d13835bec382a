//! Walks the tree and says what each element becomes.
//!
//! It is our own: `html2md` is under the GPL and lets scripts into the text, and `htmd` cannot be stopped or limited, and
//! overflows the stack on deep nesting.

use ego_tree::iter::Edge;
use html5ever::local_name as tag;
use natives_base::{CancelToken, Result};
use url::Url;

use super::{
    blocks::{Block, Blocks},
    code,
    dom::{Content, Dom, Element, Formula, Node, NodeSet, Placement, element, is, is_blank},
    emphasis::Style,
    inline::{Context, Destination, Inline, Span},
    limits::{MAX_DEPTH, check_output, too_deep},
    links::Links,
    table::{self, Grid},
};

#[derive(Default)]
pub struct Settings {
    pub clean_content: bool,
    pub skip_images: bool,
    pub links_as_text: bool,
    pub base_url: Option<Url>,
}

pub fn convert(dom: &Dom, dropped: &NodeSet, settings: &Settings, token: &CancelToken) -> Result<String> {
    let mut converter = Converter {
        dropped,
        settings,
        links: Links::new(dom, settings.base_url.clone()),
        blocks: Blocks::new(token),
        inline: Inline::default(),
        context: Context::Paragraph,
        cell_numbers: Vec::new(),
        depth: 0,
        steps: 0,
        token,
    };
    converter.block(dom.root())?;
    Ok(converter.blocks.finish())
}

struct Converter<'a> {
    dropped: &'a NodeSet,
    settings: &'a Settings,
    links: Links,
    blocks: Blocks<'a>,
    inline: Inline,
    /// A heading and a cell are one line of Markdown, so the blocks in them are flattened.
    context: Context,
    /// The next number of each list that is open inside a cell.
    cell_numbers: Vec<Option<usize>>,
    depth: u32,
    steps: usize,
    token: &'a CancelToken,
}

impl Converter<'_> {
    fn step(&mut self) -> Result<()> {
        self.steps += 1;
        if self.steps.is_multiple_of(128) {
            self.token.heartbeat().and(check_output(self.inline.weight().max(self.links.resolved_bytes())))
        } else {
            Ok(())
        }
    }

    fn is_dropped(&self, node: Node) -> bool {
        element(node).is_some_and(Element::is_unrendered) || self.dropped.contains(&node.id())
    }

    fn children(&mut self, parent: Node) -> Result<()> {
        // The parser's own count misses elements that it moves after attaching them.
        if self.depth > MAX_DEPTH {
            return Err(too_deep(MAX_DEPTH));
        }
        self.depth += 1;
        let mut in_stray_list = false;
        for child in parent.children() {
            if self.context == Context::Paragraph && !is_blank(child) {
                // Items outside any list, as in a fragment, get one.
                match (in_stray_list, is(child, &tag!("li"))) {
                    (false, true) if !self.blocks.in_item() => {
                        self.boundary()?;
                        self.blocks.open_list(None, true);
                        in_stray_list = true;
                    }
                    (true, false) => {
                        self.blocks.close_list();
                        in_stray_list = false;
                    }
                    _ => {}
                }
            }
            self.node(child)?;
        }
        if in_stray_list {
            self.blocks.close_list();
        }
        self.depth -= 1;
        Ok(())
    }

    fn node(&mut self, node: Node) -> Result<()> {
        self.step()?;
        let is_dropped = self.is_dropped(node);
        match node.value() {
            Content::Element(element) if is_dropped && element.is_block() => self.inline.space(),
            _ if is_dropped => {}
            Content::Text(text) => self.inline.text(text),
            Content::Formula(formula) => self.formula(formula)?,
            Content::Element(element) => self.element(node, element)?,
            _ => {}
        }
        Ok(())
    }

    fn formula(&mut self, formula: &Formula) -> Result<()> {
        if formula.placement != Placement::Block {
            self.inline.formula(formula);
            return Ok(());
        }
        self.boundary()?;
        self.inline.formula(formula);
        self.boundary()
    }

    fn element(&mut self, node: Node, element: &Element) -> Result<()> {
        let is_flat = self.context != Context::Paragraph;
        match *element.tag() {
            tag!("a") => self.link(node, element, Self::children),
            tag!("em") => self.span(Span::Styled(Style::Emphasis), node, Self::children),
            tag!("strong") => self.span(Span::Styled(Style::Strong), node, Self::children),
            tag!("i") => self.style_once(Style::Emphasis, node),
            // Google Docs wraps all that is copied from it in a `<b>` of normal weight.
            tag!("b") if element.style("font-weight").is_some_and(|weight| weight == "normal") => self.children(node),
            tag!("b") => self.style_once(Style::Strong, node),
            tag!("del") | tag!("s") | tag!("strike") => self.style_once(Style::Strikethrough, node),
            tag!("sup") => self.style_once(Style::Superscript, node),
            tag!("sub") => self.style_once(Style::Subscript, node),
            tag!("code") | tag!("kbd") | tag!("samp") | tag!("tt") => self.inline_code(node),
            tag!("q") => self.between("“", node, "”"),
            tag!("option") | tag!("button") | tag!("text") => self.between(" ", node, " "),
            tag!("pre") | tag!("xmp") | tag!("listing") | tag!("plaintext") => self.code_block(node),
            tag!("ul") | tag!("ol") | tag!("menu") | tag!("dir") => self.list(node, element),
            tag!("li") => self.item(node),
            tag!("td") | tag!("th") if is_flat => self.between(" ", node, " "),
            tag!("table") if !is_flat && !table::is_layout(node) => self.table(node),
            tag!("blockquote") if !is_flat => self.quote(node),
            tag!("hr") if !is_flat => self.boundary().and_then(|()| self.blocks.rule()),
            tag!("br") | tag!("img") | tag!("input") => {
                self.void_element(element);
                Ok(())
            }
            _ => match element.heading_level() {
                Some(level) if !is_flat => self.heading(node, level),
                _ if element.is_block() => self.block(node),
                _ => self.children(node),
            },
        }
    }

    fn void_element(&mut self, element: &Element) {
        match *element.tag() {
            tag!("br") => self.inline.line_break(),
            tag!("img") if !self.settings.skip_images => {
                if let Some(address) = self.links.source(element) {
                    self.inline.image(element.get(tag!("alt")).unwrap_or_default(), destination(address, element));
                }
            }
            tag!("input") if element.has(tag!("type"), "checkbox") => {
                let done = element.get(tag!("checked")).is_some();
                let leads_item =
                    self.context == Context::Paragraph && self.inline.is_empty() && self.blocks.mark_task(done);
                if !leads_item && self.context == Context::Cell {
                    self.inline.text(if done { "☑ " } else { "☐ " });
                }
            }
            _ => {}
        }
    }

    /// Ends the current run of text, where a block begins or ends.
    fn boundary(&mut self) -> Result<()> {
        match self.context {
            Context::Heading => self.inline.space(),
            Context::Cell => self.inline.new_line(),
            Context::Paragraph => {
                let text = self.inline.take(Context::Paragraph, self.token)?;
                if !text.is_empty() {
                    self.blocks.write(Block::Paragraph, &text)?;
                }
            }
        }
        Ok(())
    }

    fn block(&mut self, node: Node) -> Result<()> {
        self.boundary()?;
        self.children(node)?;
        self.boundary()
    }

    /// The content of a heading or a cell.
    fn one_line(&mut self, node: Node, context: Context) -> Result<String> {
        self.boundary()?;
        self.context = context;
        self.children(node)?;
        self.context = Context::Paragraph;
        self.inline.take(context, self.token)
    }

    fn between(&mut self, before: &str, node: Node, after: &str) -> Result<()> {
        self.inline.text(before);
        self.children(node)?;
        self.inline.text(after);
        Ok(())
    }

    fn span(&mut self, span: Span, node: Node, content: fn(&mut Self, Node) -> Result<()>) -> Result<()> {
        self.inline.open(span);
        content(self, node)?;
        self.inline.close();
        Ok(())
    }

    /// Unlike `<em>` and `<strong>`, these mean nothing more when nested, which pages do by leaving them unclosed.
    fn style_once(&mut self, style: Style, node: Node) -> Result<()> {
        if self.inline.is_styled(style) {
            self.children(node)
        } else {
            self.span(Span::Styled(style), node, Self::children)
        }
    }

    fn link(&mut self, node: Node, anchor: &Element, content: fn(&mut Self, Node) -> Result<()>) -> Result<()> {
        let has_address = !self.settings.links_as_text && !self.inline.is_linked();
        let Some(address) = has_address.then(|| self.links.target(anchor)).flatten() else {
            return content(self, node);
        };
        let link = Span::Link(destination(address, anchor).into());
        // An empty link with any other attribute is an icon or a place to jump to.
        let is_plain = |name: &html5ever::LocalName| matches!(*name, tag!("href") | tag!("title"));
        if !node.has_children() && anchor.attributes.iter().all(|attribute| is_plain(&attribute.name.local)) {
            return self.span(link, node, |this, _| {
                this.inline.begin_content();
                Ok(())
            });
        }
        self.span(link, node, content)
    }

    fn inline_code(&mut self, node: Node) -> Result<()> {
        if node.children().any(|child| is(child, &tag!("pre"))) {
            return self.children(node);
        }
        // Code cannot hold a link, but a link can hold code.
        if let Some(only) = node.first_child().filter(|child| !child.has_siblings() && !self.is_dropped(*child))
            && let Some(anchor) = element(only).filter(|child| *child.tag() == tag!("a"))
        {
            return self.link(only, anchor, Self::code_span);
        }
        self.code_span(node)
    }

    fn code_span(&mut self, node: Node) -> Result<()> {
        let text = self.plain_text(node)?;
        self.inline.code(&text);
        Ok(())
    }

    fn code_block(&mut self, node: Node) -> Result<()> {
        let text = self.plain_text(node)?.replace("\r\n", "\n").replace('\r', "\n");
        self.boundary()?;
        if self.context == Context::Paragraph {
            return self.blocks.write(Block::Delimited, &code::fence(&text, code::language(node)));
        }
        for line in text.lines() {
            self.step()?;
            self.inline.code(line);
            self.boundary()?;
        }
        Ok(())
    }

    /// The text inside `root`, with its white space, and with a line for each block.
    fn plain_text(&mut self, root: Node) -> Result<String> {
        let (mut text, mut dropped) = (String::new(), None);
        // Where the last line that has an element of its own began.
        let mut line_start = None;
        for edge in root.children().flat_map(|child| child.traverse()) {
            self.step()?;
            let (Edge::Open(node) | Edge::Close(node)) = edge;
            match (edge, node.value()) {
                _ if dropped.is_some() => dropped = dropped.filter(|id| *id != node.id()),
                (Edge::Open(_), _) if self.is_dropped(node) => dropped = Some(node.id()),
                (Edge::Open(_), Content::Text(_)) if is_between_block_lines(node) => {}
                (Edge::Open(_), Content::Text(piece)) => text.push_str(piece),
                (Edge::Open(_), Content::Formula(formula)) => text.push_str(&formula.tex),
                (Edge::Open(_), Content::Element(line)) if code::is_line(line) => {
                    let before = node.prev_siblings().take(2).find(|before| !is_between_block_lines(*before));
                    let follows_line = before.and_then(element).is_some_and(code::is_line);
                    let is_open = !text.is_empty() && !text.ends_with('\n');
                    if (follows_line || line.is_block()) && is_open || follows_line && line_start == Some(text.len()) {
                        text.push('\n');
                    }
                    line_start = Some(text.len());
                }
                (Edge::Open(_), _) if is(node, &tag!("br")) => text.push('\n'),
                (_, Content::Element(inner)) if inner.is_block() && !text.is_empty() && !text.ends_with('\n') => {
                    text.push('\n');
                }
                _ => {}
            }
        }
        Ok(text)
    }

    fn heading(&mut self, node: Node, level: usize) -> Result<()> {
        let mut text = self.one_line(node, Context::Heading)?;
        if text.is_empty() && node.has_children() {
            return Ok(());
        }
        // After a space, hashes at the end would be read as decoration.
        let before_hashes = text.trim_end_matches('#');
        if before_hashes.len() < text.len() && (before_hashes.is_empty() || before_hashes.ends_with(' ')) {
            text.insert(before_hashes.len(), '\\');
        }
        self.blocks.write(Block::Delimited, format!("{} {text}", "#".repeat(level)).trim_ascii_end())
    }

    fn quote(&mut self, node: Node) -> Result<()> {
        self.boundary()?;
        self.blocks.open_quote();
        self.container_content(node)?;
        self.blocks.close();
        Ok(())
    }

    /// A container that the page left empty is kept. One that lost its content to an option is not.
    fn container_content(&mut self, node: Node) -> Result<()> {
        if node.children().all(is_blank) { self.blocks.keep_empty() } else { self.block(node) }
    }

    fn list(&mut self, node: Node, list: &Element) -> Result<()> {
        let number = (*list.tag() == tag!("ol")).then(|| list.number(tag!("start")).unwrap_or(1));
        if self.context != Context::Paragraph {
            self.cell_numbers.push(number);
            self.block(node)?;
            self.cell_numbers.pop();
            return Ok(());
        }
        self.boundary()?;
        let has_paragraphs = node.children().flat_map(|item| item.children()).any(|child| is(child, &tag!("p")));
        self.blocks.open_list(number, !has_paragraphs);
        self.block(node)?;
        self.blocks.close_list();
        Ok(())
    }

    fn item(&mut self, node: Node) -> Result<()> {
        self.boundary()?;
        if self.context == Context::Paragraph {
            self.blocks.next_item();
            return self.container_content(node);
        }
        match self.cell_numbers.last_mut() {
            _ if self.context == Context::Heading => {}
            Some(Some(number)) => {
                self.inline.marker(format!("{number}. "));
                *number = number.saturating_add(1);
            }
            _ => self.inline.marker("- ".into()),
        }
        self.block(node)?;
        self.inline.marker(String::new());
        Ok(())
    }

    fn table(&mut self, node: Node) -> Result<()> {
        self.boundary()?;
        for caption in node.children().filter(|child| is(*child, &tag!("caption"))) {
            self.node(caption)?;
        }
        let mut grid = Grid::default();
        for section in table::sections(node) {
            grid.next_section();
            for row in section.children() {
                self.step()?;
                if is(row, &tag!("tr")) && !self.is_dropped(section) && !self.is_dropped(row) {
                    self.row(row, is(section, &tag!("thead")), &mut grid)?;
                }
            }
        }
        grid.render().map_or(Ok(()), |text| self.blocks.write(Block::Table, &text))
    }

    fn row(&mut self, row: Node, in_head: bool, grid: &mut Grid) -> Result<()> {
        let cells = || row.children().filter(|cell| table::is_cell(*cell));
        if grid.is_empty() {
            // The corner of a header is often an empty `<td>`.
            let is_label = |cell: Node| is(cell, &tag!("th"));
            let is_heading = |cell: Node| is_label(cell) || cell.children().all(is_blank);
            grid.has_header = in_head || cells().any(is_label) && cells().all(is_heading);
        }
        grid.next_row();
        for (node, cell) in cells().filter_map(|node| Some((node, element(node)?))) {
            self.step()?;
            // A dropped cell keeps its place, so that the others stay in their columns.
            let text = if self.is_dropped(node) { String::new() } else { self.one_line(node, Context::Cell)? };
            grid.push(cell, text)?;
        }
        Ok(())
    }
}

fn destination(address: String, element: &Element) -> Destination {
    Destination { address, title: element.get(tag!("title")).filter(|title| !title.is_empty()).map(String::from) }
}

/// Whether it is the source's own line break or indentation, after a line of code that ends by being a block.
fn is_between_block_lines(node: Node) -> bool {
    is_blank(node) && node.prev_sibling().and_then(element).is_some_and(|line| line.is_block() && code::is_line(line))
}
