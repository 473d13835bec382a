//! The look of a page's main text, against which headings stand out.

use super::{Item, wrapping::ends_sentence};
use crate::pdf::lines::Line;

const MIN_HEADING_RATIO: f32 = 1.12;

pub struct Body {
    pub size: f32,
    is_bold: bool,
    /// The distance between its lines, in ems.
    pub leading: f32,
    /// The sizes of larger text, from the largest.
    larger: Vec<f32>,
}

impl Body {
    pub fn of(items: &[Item]) -> Self {
        let lines: Vec<&Line> = items
            .iter()
            .filter_map(|item| if let Item::Line { line, .. } = item { Some(line) } else { None })
            .collect();
        let weight = |line: &Line| line.spans.iter().map(|span| span.text.len()).sum::<usize>();
        let total: usize = lines.iter().map(|line| weight(line)).sum();
        let size_and_weight = |item: &Item| match item {
            Item::Line { line, .. } => (line.size, weight(line)),
            Item::Table(table) => (table.size, table.texts().map(str::len).sum()),
        };
        let mut sizes: Vec<(f32, usize)> = items.iter().map(size_and_weight).collect();
        sizes.sort_by(|a, b| b.0.total_cmp(&a.0));
        // Code and footnotes are smaller, and may be most of a page. So it is the largest size that has a good share.
        let (mut seen, all) = (0, sizes.iter().map(|(_, weight)| weight).sum::<usize>());
        let usual = sizes.iter().find(|(_, weight)| {
            seen += weight;
            seen * 10 >= all * 3 && seen > 120
        });
        let size = usual.map_or(sizes.last().map_or(12.0, |(size, _)| size.clamp(12.0, 14.0)), |(size, _)| *size);
        let mut larger: Vec<f32> =
            sizes.iter().map(|(size, _)| *size).filter(|own| *own > MIN_HEADING_RATIO * size).collect();
        larger.dedup_by(|next, last| *next > 0.96 * *last);

        let alike = lines.windows(2).filter(|pair| {
            (pair[0].size - pair[1].size).abs() < 0.5 && weight(pair[0]) > 20 && !ends_sentence(&pair[0].text())
        });
        let mut distances: Vec<f32> = alike
            .map(|pair| (pair[1].baseline - pair[0].baseline) / pair[1].size)
            .filter(|distance| (0.8..2.6).contains(distance))
            .collect();
        distances.sort_by(f32::total_cmp);
        let is_bold =
            lines.iter().filter(|line| line.style.is_bold).map(|line| weight(line)).sum::<usize>() * 2 > total.max(200);
        Self {
            size,
            is_bold,
            leading: distances.get(distances.len() / 3).map_or(1.3, |distance| distance.max(1.2)),
            larger,
        }
    }

    pub fn is_larger(&self, line: &Line) -> bool {
        line.size > MIN_HEADING_RATIO * self.size
    }

    pub fn heading_level(&self, line: &Line) -> Option<usize> {
        let least = |size: f32| 1 + [1.6, 1.25].iter().filter(|ratio| size < *ratio * self.size).count();
        let level = self
            .larger
            .iter()
            .take_while(|size| **size >= line.size)
            .fold(0, |level, size| least(*size).max(level + 1));
        match self.is_larger(line) {
            true => Some(level.clamp(1, 4)),
            false => {
                (line.style.is_bold && !self.is_bold && line.size > 0.9 * self.size).then_some((level + 1).clamp(3, 5))
            }
        }
    }
}
