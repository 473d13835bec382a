mod changes;
mod lines;
mod unified;

pub use self::{
    changes::{Change, changes},
    lines::{MAX_LINES, split_lines},
    unified::{DEFAULT_CONTEXT, Mode, Patch, Side},
};
