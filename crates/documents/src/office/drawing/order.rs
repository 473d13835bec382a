//! Puts shapes in reading order. A file has them from back to front, which is mostly the order in which they were made.

use crate::office::tree::Element;

/// Cutting takes time by the square of the count.
const MAX_SHAPES_TO_CUT: usize = 500;

/// Where a shape starts and ends: downwards, and then across.
#[derive(Clone, Copy)]
pub struct Frame([(i64, i64); 2]);

impl Frame {
    /// For a shape that has no place.
    pub const LAST: Self = Self([(1 << 40, 1 << 40); 2]);

    pub fn of(shape: Element) -> Option<Self> {
        let transform = shape.child("xfrm").or(shape.at(&["spPr", "xfrm"])).or(shape.at(&["grpSpPr", "xfrm"]))?;
        let (corner, size) = (transform.child("off")?, transform.child("ext")?);
        let extent = |start, length| {
            let (start, length) = (i64::from(corner.number::<i32>(start)?), i64::from(size.number::<u32>(length)?));
            // Boxes are often drawn a little over their neighbours.
            Some((start + length / 20, start + length - length / 20))
        };
        Some(Self([extent("y", "cy")?, extent("x", "cx")?]))
    }
}

/// Cuts at the widest gap, across or down, and so on in each half. Thus a column's heading stays with its text.
pub fn sort<T>(shapes: &mut [(Frame, T)]) {
    let sort_along = |shapes: &mut [(Frame, T)], axis: usize| {
        shapes.sort_by_key(|(Frame(extents), _)| (extents[axis].0, extents[1 - axis].0));
    };
    let mut widest = None;
    if (2..=MAX_SHAPES_TO_CUT).contains(&shapes.len()) {
        for axis in 0..2 {
            sort_along(shapes, axis);
            let mut reach = shapes[0].0.0[axis].1;
            for (index, (Frame(extents), _)) in shapes.iter().enumerate().skip(1) {
                let gap = extents[axis].0 - reach;
                if gap >= 0 && widest.is_none_or(|(widest, _, _)| gap > widest) {
                    widest = Some((gap, axis, index));
                }
                reach = reach.max(extents[axis].1);
            }
        }
    }
    sort_along(shapes, widest.map_or(0, |(_, axis, _)| axis));
    if let Some((_, _, index)) = widest {
        let (first, second) = shapes.split_at_mut(index);
        sort(first);
        sort(second);
    }
}
