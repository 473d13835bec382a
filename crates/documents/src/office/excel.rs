//! Excel files. A page is a sheet, and its rows are written as they are read.

mod address;
mod cells;
mod comments;
mod plain_cell;
mod sheet;
mod strings;
mod table;

use natives_base::Result;

use self::{cells::Values, sheet::Sheet};
use super::{
    blocks::{self, Block},
    drawing::{Canvas, Inherited},
    package::{Package, Part, Relationships},
    xml::decode_escapes,
};
use crate::{
    Format,
    document::{Document, invalid},
    output::{Output, Written},
};

pub struct Workbook {
    package: Package,
    main: Part,
    tabs: Vec<Tab>,
    /// Read for the first sheet that has cells.
    values: Option<Values>,
}

struct Tab {
    name: String,
    is_hidden: bool,
    relationship_id: Option<String>,
}

impl Workbook {
    pub fn open(package: Package, main: &str) -> Result<Self> {
        let main = package.part(main)?;
        let sheets = main.root().child("sheets").into_iter().flat_map(|sheets| sheets.all("sheet"));
        let tabs = sheets.map(|sheet| Tab {
            name: decode_escapes(sheet.attribute("name").unwrap_or_default()).into_owned(),
            is_hidden: matches!(sheet.attribute("state"), Some("hidden" | "veryHidden")),
            relationship_id: sheet.relationship_id().map(str::to_owned),
        });
        let tabs: Vec<_> = tabs.collect();
        if tabs.is_empty() {
            return Err(invalid("it is a workbook without sheets"));
        }
        Ok(Self { package, main, tabs, values: None })
    }
}

/// The text boxes, charts and pictures on a sheet, from the top down.
fn drawings(package: &Package, sheet: &Relationships) -> Result<Vec<Block>> {
    let mut blocks = Vec::new();
    let Some(drawing) = package.related(sheet, "drawing")? else { return Ok(blocks) };
    let mut anchors: Vec<_> = drawing.root().children().collect();
    anchors
        .sort_by_cached_key(|anchor| ["row", "col"].map(|axis| anchor.at(&["from", axis])?.text().parse::<u32>().ok()));
    let canvas = Canvas { package, relationships: &drawing.relationships };
    for anchor in anchors {
        canvas.read_shapes(anchor, &|_| Inherited::default(), &mut blocks)?;
    }
    Ok(blocks)
}

impl Document for Workbook {
    fn format(&self) -> Format {
        Format::Xlsx
    }

    fn page_count(&self) -> usize {
        self.tabs.len()
    }

    fn page_names(&self) -> Vec<String> {
        self.tabs.iter().map(|tab| tab.name.clone()).collect()
    }

    fn write_page(&mut self, index: usize, out: &mut Output) -> Written {
        let (package, tab) = (&self.package, &self.tabs[index]);
        out.mark(Some(&format!("{}{}", tab.name, if tab.is_hidden { " (hidden)" } else { "" })))?;
        // Excel lists a module of macros from before 1997 as a sheet without a part.
        if tab.relationship_id.as_deref() == Some("") {
            return out.lacks_text("This sheet is a module of macros");
        }
        let part = self.main.relationships.get(tab.relationship_id.as_deref());
        let part = part.ok_or_else(|| invalid(format_args!("sheet {} is missing", index + 1)))?;
        let relationships = package.relationships(&part.target)?;
        let (mut has_cells, mut blocks) = (false, Vec::new());
        if part.kind == "chartsheet" {
            out.remark("This sheet is a chart, and has no cells")?;
        } else {
            let values = match &mut self.values {
                Some(values) => values,
                unread => unread.insert(Values::read(package, &self.main)?),
            };
            let sheet = Sheet::new(values, &relationships);
            (has_cells, blocks) = package.stream(&part.target, |parser| sheet.write(parser, out))?;
        }
        blocks.extend(drawings(package, &relationships)?);
        blocks.extend(comments::read(package, &relationships)?);
        if has_cells {
            blocks::write(&blocks, package, out)
        } else {
            blocks::write_page(&blocks, "sheet", package, out)
        }
    }
}
