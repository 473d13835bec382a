//! What a cell shows.

use std::{borrow::Cow, collections::HashMap, rc::Rc};

use natives_base::Result;

use super::strings::{Strings, struck_out};
use crate::{
    document::{invalid, too_large},
    office::{
        number_format::{NumberFormat, built_in, serial_of},
        package::{Package, Part},
        tree::Element,
        xml::{decode_escapes, is_true},
    },
};

/// Excel allows about 250.
const MAX_FORMATS: usize = 10_000;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Kind {
    #[default]
    Number,
    Shared,
    Boolean,
    Date,
    /// An error is one too.
    Text,
}

impl Kind {
    pub fn named(name: &str) -> Self {
        match name {
            "n" | "" => Self::Number,
            "s" => Self::Shared,
            "b" => Self::Boolean,
            "d" => Self::Date,
            _ => Self::Text,
        }
    }
}

/// As the file has it.
#[derive(Default)]
pub struct Cell {
    pub kind: Kind,
    pub style: usize,
    /// An empty text is a value too.
    pub has_value: bool,
    pub value: String,
    pub formula: String,
}

/// What the cells of all sheets need.
pub struct Values {
    strings: Strings,
    /// By a cell's style.
    formats: Vec<Rc<NumberFormat>>,
    is_struck: Vec<bool>,
    counts_from_1904: bool,
    /// A library that cannot compute asks for this, and gives each formula the value 0.
    is_to_be_computed: bool,
}

impl Values {
    pub fn read(package: &Package, workbook: &Part) -> Result<Self> {
        let is_set = |name, attribute| workbook.root().child(name).is_some_and(|it| it.is_set(attribute));
        let counts_from_1904 = is_set("workbookPr", "date1904");
        let strings = workbook.relationships.first("sharedStrings").filter(|name| package.has(name));
        let styles = package.related(&workbook.relationships, "styles")?;
        Ok(Self {
            is_struck: styles.as_ref().map(|styles| struck_styles(styles.root())).unwrap_or_default(),
            formats: styles.map(|styles| formats(styles.root(), counts_from_1904)).transpose()?.unwrap_or_default(),
            strings: strings.map(|name| package.stream(name, Strings::read)).transpose()?.unwrap_or_default(),
            counts_from_1904,
            is_to_be_computed: is_set("calcPr", "fullCalcOnLoad"),
        })
    }

    pub fn is_placeholder(&self, cell: &Cell) -> bool {
        self.is_to_be_computed && cell.kind == Kind::Number && cell.value.trim() == "0"
    }

    pub fn show<'a>(&'a self, cell: &'a Cell) -> Result<Cow<'a, str>> {
        let shown = self.value_of(cell)?;
        let is_struck = self.is_struck.get(cell.style) == Some(&true)
            && !shown.trim().is_empty()
            && !shown.contains("[struck out: ");
        Ok(if is_struck { struck_out(&shown).into() } else { shown })
    }

    fn value_of<'a>(&'a self, cell: &'a Cell) -> Result<Cow<'a, str>> {
        let value = cell.value.trim();
        let lacks_value = !cell.has_value || value.is_empty() && cell.kind != Kind::Text || self.is_placeholder(cell);
        if lacks_value && !cell.formula.is_empty() {
            let formula = cell.formula.trim_start_matches('=').replace("_xlfn.", "").replace("_xlws.", "");
            return Ok(format!("={formula}").into());
        }
        let format = self.formats.get(cell.style);
        let number = |number| format.map_or_else(|| NumberFormat::default().show(number), |it| it.show(number)).into();
        Ok(match cell.kind {
            _ if value.is_empty() => "".into(),
            Kind::Number if format.is_none_or(|it| it.is_general()) && is_shown_as_stored(value) => value.into(),
            Kind::Number => value.parse().map_or(value.into(), number),
            Kind::Shared => (value.parse().ok().and_then(|index| self.strings.get(index)))
                .ok_or_else(|| invalid("a cell names a text that the workbook lacks"))?
                .into(),
            Kind::Boolean => if is_true(value) { "TRUE" } else { "FALSE" }.into(),
            Kind::Date if format.is_some_and(|format| format.is_date()) => {
                serial_of(value, self.counts_from_1904).map_or(value.into(), number)
            }
            Kind::Date | Kind::Text => decode_escapes(value),
        })
    }
}

/// Whether it is a short number with no needless zero, as most are.
fn is_shown_as_stored(number: &str) -> bool {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let (whole, fraction) = number.split_once('.').unwrap_or((number, "1"));
    number.len() <= 15 && is_digits(whole) && is_digits(fraction) && !whole.starts_with('0') && !fraction.ends_with('0')
}

fn struck_styles(styles: Element) -> Vec<bool> {
    let list = |name| styles.child(name).into_iter().flat_map(Element::children);
    let fonts: Vec<bool> = list("fonts").map(|font| font.switch("strike") == Some(true)).collect();
    list("cellXfs").map(|style| style.number("fontId").and_then(|id: usize| fonts.get(id)) == Some(&true)).collect()
}

fn formats(styles: Element, counts_from_1904: bool) -> Result<Vec<Rc<NumberFormat>>> {
    let list = |name| styles.child(name).into_iter().flat_map(Element::children);
    let code_of = |format| Some((Element::number::<u32>(format, "numFmtId")?, format.attribute("formatCode")?));
    let codes: HashMap<_, _> = list("numFmts").filter_map(code_of).collect();
    let (mut parsed, mut formats) = (HashMap::new(), Vec::new());
    for id in list("cellXfs").map(|style| style.number("numFmtId").unwrap_or(0)) {
        let parse = || Rc::new(NumberFormat::new(codes.get(&id).unwrap_or(&built_in(id)), counts_from_1904));
        formats.push(parsed.entry(id).or_insert_with(parse).clone());
        if parsed.len() > MAX_FORMATS {
            return Err(too_large(format_args!("it has over {MAX_FORMATS} formats of numbers")));
        }
    }
    Ok(formats)
}
