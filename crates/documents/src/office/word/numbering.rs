//! Counts the items of lists. Several lists may share a definition, and then they share its counters.

use std::collections::HashMap;

use super::styles::Styles;
use crate::office::{blocks::Depth, numerals::numeral, tree::Element};

const LEVELS: usize = 9;
const MAX_PATTERN_BYTES: usize = 255;

#[derive(Clone, Copy)]
struct Level<'a> {
    start: u32,
    system: &'a str,
    /// Such as `%1.%2)`.
    pattern: &'a str,
    style: Option<&'a str>,
    indent: i32,
    /// It begins again after an item of one of this many outer levels.
    restarts_after: usize,
    is_all_digits: bool,
}

impl<'a> Level<'a> {
    fn of(element: Element<'a>) -> Self {
        let indent = element.at(&["pPr", "ind"]).and_then(|it| it.number("left").or_else(|| it.number("start")));
        let pattern = element.value("lvlText").unwrap_or_default();
        Self {
            start: element.numeric_value("start").unwrap_or(0),
            system: element.value("numFmt").unwrap_or("decimal"),
            pattern: &pattern[..pattern.floor_char_boundary(MAX_PATTERN_BYTES)],
            style: element.value("pStyle"),
            indent: indent.unwrap_or(0),
            restarts_after: element.numeric_value("lvlRestart").unwrap_or(LEVELS),
            is_all_digits: element.switch("isLgl") == Some(true),
        }
    }
}

/// At most one for each level, by its index.
type Levels<'a> = Vec<(usize, Level<'a>)>;

fn level_index(element: Element) -> Option<usize> {
    element.number("ilvl").filter(|index| *index < LEVELS)
}

#[derive(Default)]
struct List<'a> {
    definition: &'a str,
    own_levels: Levels<'a>,
    /// Each holds for the first item of its level.
    restarts: Vec<(usize, u32)>,
}

#[derive(Default)]
pub struct Numbering<'a> {
    definitions: HashMap<&'a str, Levels<'a>>,
    lists: HashMap<&'a str, List<'a>>,
    counters: HashMap<&'a str, [Option<u32>; LEVELS]>,
}

pub struct Item {
    pub depth: Depth,
    /// A bullet has none.
    pub number: Option<String>,
}

impl<'a> Numbering<'a> {
    pub fn of(root: Option<Element<'a>>, styles: &Styles<'a>) -> Self {
        let mut numbering = Self::default();
        let Some(root) = root else { return numbering };
        let id_of = |element: Element<'a>, name| element.attribute(name).unwrap_or_default();
        let named: HashMap<_, _> = root.all("num").map(|it| (id_of(it, "numId"), it.value("abstractNumId"))).collect();
        let mut linked = HashMap::new();
        for definition in root.all("abstractNum") {
            let id = id_of(definition, "abstractNumId");
            let levels = definition.all("lvl").filter_map(|level| Some((level_index(level)?, Level::of(level))));
            numbering.definitions.insert(id, levels.take(LEVELS).collect());
            // It may only name a style, whose list has the real definition.
            let list = styles.get(definition.value("numStyleLink")).list;
            linked.extend(list.and_then(|list| *named.get(list)?).map(|real| (id, real)));
        }
        for element in root.all("num") {
            let definition = element.value("abstractNumId").unwrap_or_default();
            let mut list = List { definition: linked.get(definition).unwrap_or(&definition), ..List::default() };
            for (index, change) in element.all("lvlOverride").filter_map(|it| Some((level_index(it)?, it))).take(LEVELS)
            {
                list.own_levels.extend(change.child("lvl").map(|level| (index, Level::of(level))));
                list.restarts.extend(change.numeric_value("startOverride").map(|start| (index, start)));
            }
            numbering.lists.insert(id_of(element, "numId"), list);
        }
        numbering
    }

    /// Counts a paragraph. `None` if it shows neither a number nor a bullet.
    pub fn next(&mut self, list: &str, index: Option<usize>, style: Option<&str>) -> Option<Item> {
        let list = self.lists.get_mut(list)?;
        let mut levels = [None; LEVELS];
        for (index, level) in self.definitions.get(list.definition)?.iter().chain(&list.own_levels) {
            levels[*index] = Some(*level);
        }
        let by_style = || levels.iter().position(|level| style.is_some() && level.is_some_and(|it| it.style == style));
        let index = index.or_else(by_style).unwrap_or(0);
        let level = (*levels.get(index)?)?;
        let counters = self.counters.entry(list.definition).or_default();
        for (other, counter) in counters.iter_mut().enumerate() {
            let start = levels[other].map_or(1, |level| level.start);
            if other <= index {
                let restart = list.restarts.extract_if(.., |(at, _)| *at == other).last().map(|(_, start)| start);
                let counted = counter.map(|count| count.saturating_add((other == index).into()));
                *counter = restart.or(counted).or(Some(start));
            } else if levels[other].is_none_or(|level| index < level.restarts_after) {
                *counter = None;
            }
        }
        let depth = (index, level.indent);
        if level.system == "bullet" {
            return Some(Item { depth, number: None });
        }
        let mut number = level.pattern.to_owned();
        for (outer, count) in counters.iter().enumerate() {
            let system = levels[outer].filter(|_| !level.is_all_digits).map_or("decimal", |level| level.system);
            let place = format!("%{}", outer + 1);
            if number.contains(&place) {
                number = number.replace(&place, &count.map(|count| numeral(system, count)).unwrap_or_default());
            }
        }
        Some(number.trim()).filter(|it| !it.is_empty()).map(|number| Item { depth, number: Some(number.into()) })
    }
}
