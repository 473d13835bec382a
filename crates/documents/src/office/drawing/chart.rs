//! A chart as its title and a table of the values that it keeps.

use std::collections::{BTreeMap, BTreeSet};

use natives_base::Result;

use super::text;
use crate::office::{
    blocks::{Block, check_columns},
    inline::Inline,
    number_format::{NumberFormat, built_in},
    package::Package,
    tree::Element,
};

/// By their index, since a point without a value is left out.
type Points = BTreeMap<u32, String>;

struct Series {
    name: String,
    categories: Points,
    values: Points,
}

pub fn read(space: Element, package: &Package, blocks: &mut Vec<Block>) -> Result<()> {
    let plot = space.at(&["chart", "plotArea"]);
    let in_plot = || plot.into_iter().flat_map(Element::children);
    let kind = in_plot().find_map(|child| child.name().strip_suffix("Chart"));
    let kind = kind.or_else(|| space.find("series")?.attribute("layoutId"));
    blocks.push(Block::Remark(kind.map_or("Chart".into(), |kind| format!("Chart: {kind}"))));
    let title_of = |owner: Element| owner.at(&["title", "tx"]).map(label).filter(|title| !title.is_empty());
    blocks.extend(space.child("chart").and_then(title_of).map(|title| Block::Paragraph(title.as_str().into())));
    let axes: Vec<_> = in_plot().filter_map(title_of).collect();
    if !axes.is_empty() {
        blocks.push(Block::Paragraph(format!("Axes: {}", axes.join("; ")).as_str().into()));
    }
    let counts_from_1904 = space.switch("date1904") == Some(true);
    let all_series = in_plot().flat_map(|chart| chart.all("ser")).map(|element| {
        let data = |names: [&str; 2]| names.into_iter().find_map(|name| element.child(name));
        let [categories, values] =
            [["cat", "xVal"], ["val", "yVal"]].map(|names| points(data(names), counts_from_1904));
        Series { name: element.child("tx").map(label).unwrap_or_default(), categories, values }
    });
    // The kinds of chart that came with Office 2016 keep their data apart from their series.
    let mut names = space.find_all("series").map(|series| series.child("tx").map(label).unwrap_or_default());
    let newer = space.child("chartData").into_iter().flat_map(|data| data.all("data")).map(|data| {
        let [categories, values] = ["strDim", "numDim"].map(|name| points(data.child(name), counts_from_1904));
        Series { name: names.next().unwrap_or_default(), categories, values }
    });
    let all_series: Vec<_> = all_series.chain(newer).collect();
    for group in all_series.chunk_by(|first, second| first.categories == second.categories) {
        blocks.push(table(group, package)?);
    }
    Ok(())
}

fn table(group: &[Series], package: &Package) -> Result<Block> {
    let columns = || [&group[0].categories].into_iter().chain(group.iter().map(|series| &series.values));
    let indices: BTreeSet<_> = columns().flat_map(Points::keys).collect();
    check_columns(group.len())?;
    package.spend(indices.len() * group.len() * size_of::<Inline>())?;
    let header = [""].into_iter().chain(group.iter().map(|series| &*series.name)).map(Inline::from).collect();
    let row = |index| columns().map(|points| points.get(index).map_or("", String::as_str).into()).collect();
    Ok(Block::Table([header].into_iter().chain(indices.into_iter().map(row)).collect()))
}

/// Typed text, or the text of a cell, or else that cell's address.
fn label(element: Element) -> String {
    let from_cells = || element.find_all("v").map(Element::text).collect::<Vec<_>>().join(" ");
    let address = element.find("f").map_or("", Element::text).to_owned();
    [text::plain(element), from_cells(), address].into_iter().find(|text| !text.is_empty()).unwrap_or_default()
}

fn points(data: Option<Element>, counts_from_1904: bool) -> Points {
    let mut points = Points::new();
    let Some(data) = data else { return points };
    let is_numeric = data.name() == "numDim" || data.children().any(|child| child.name().starts_with("num"));
    // That is how a chart spells the short date of the reader's country.
    let code = data.find("formatCode").map_or("General", Element::text).replace("m/d/yyyy", built_in(14));
    let format = NumberFormat::new(&code, counts_from_1904);
    // Categories of several levels come from the innermost outwards.
    for point in data.find_all("pt") {
        let text = point.child("v").unwrap_or(point).text();
        let shown = text.trim().parse().ok().filter(|_| is_numeric).map_or_else(|| text.into(), |it| format.show(it));
        let known = points.entry(point.number("idx").unwrap_or(0)).or_default();
        known.extend([if known.is_empty() { "" } else { ", " }, &shown]);
    }
    if points.is_empty() {
        // Some libraries keep no values, only the cells that they come from.
        points.extend(data.find("f").map(|cells| (0, cells.text().to_owned())));
    }
    points
}
