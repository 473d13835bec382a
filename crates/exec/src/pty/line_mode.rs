//! The mode in which the system, and not the program, collects what is typed into lines.

pub struct LineMode {
    /// The rest of a longer line is dropped.
    pub max_bytes: u32,
    pub echoes: bool,
}
