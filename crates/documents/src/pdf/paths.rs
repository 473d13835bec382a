//! Of the shapes on a page, keeps those that say something of its text: the rules of tables, and bullets.

use hayro::kurbo::{Point, Rect};

use super::drawing::Drawing;

const MAX_RULE_THICKNESS: f64 = 2.5;
const MIN_RULE_LENGTH: f64 = 2.7;
/// More are a picture's.
const MAX_SHAPES: usize = 50_000;

#[derive(Default)]
pub struct Path {
    start: Point,
    end: Point,
    edges: Vec<Rect>,
    /// The bounds of each subpath.
    parts: Vec<Rect>,
}

impl Path {
    pub fn move_to(&mut self, point: Point) {
        (self.start, self.end) = (point, point);
        self.parts.push(Rect::from_points(point, point));
    }

    pub fn line_to(&mut self, point: Point) {
        self.edges.push(Rect::from_points(self.end, point));
        self.curve_to(point);
    }

    pub fn curve_to(&mut self, point: Point) {
        self.end = point;
        if let Some(part) = self.parts.last_mut() {
            *part = part.union_pt(point);
        }
    }

    pub fn close(&mut self) {
        self.line_to(self.start);
    }

    pub fn paint(&mut self, is_stroked: bool, drawing: &mut Drawing) {
        drawing.has_paint = true;
        if drawing.rules.len() + drawing.dots.len() < MAX_SHAPES {
            let is_rule = |shape: &&Rect| {
                shape.size().min_side() <= MAX_RULE_THICKNESS && shape.size().max_side() >= MIN_RULE_LENGTH
            };
            drawing.rules.extend((if is_stroked { &self.edges } else { &self.parts }).iter().filter(is_rule));
            let is_dot =
                |shape: &Rect| (1.5..10.0).contains(&shape.width()) && (shape.width() - shape.height()).abs() < 0.5;
            drawing.dots.extend(self.parts.iter().copied().reduce(|all, part| all.union(part)).filter(is_dot));
        }
        self.clear();
    }

    pub fn clear(&mut self) {
        self.edges.clear();
        self.parts.clear();
    }
}
