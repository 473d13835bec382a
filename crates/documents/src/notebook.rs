//! Jupyter notebooks.

use natives_base::Result;

use crate::{
    Format,
    document::Document,
    format::unread,
    output::{Output, Written},
};

pub struct Notebook;

pub fn may_be(file: &[u8]) -> bool {
    file.starts_with(b"{") && !file.starts_with(b"{\\rtf")
}

pub fn open(_file: &[u8]) -> Result<Notebook> {
    Err(unread("JSON"))
}

impl Document for Notebook {
    fn format(&self) -> Format {
        Format::Ipynb
    }

    fn page_count(&self) -> usize {
        0
    }

    fn write_page(&mut self, _index: usize, out: &mut Output) -> Written {
        out.mark(None)
    }
}
