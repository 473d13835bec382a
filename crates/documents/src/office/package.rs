//! The parts of an archive and their relationships, with a bound on all that is inflated.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    io::{self, Cursor, Read},
    rc::Rc,
};

use natives_base::{Error, Result};
use percent_encoding::percent_decode_str;
use zip::ZipArchive;

use super::{
    tree::{Element, Tree},
    xml::{self, Parser, damaged},
};
use crate::document::{invalid, too_large};

const MAX_PARTS: usize = 100_000;
/// Real sheets shrink 10 to 20 times, and a bomb 1,000 times.
const MAX_RATIO: u64 = 100;
/// A part of up to this size may have any ratio.
const SMALL_PART_BYTES: u64 = 32 << 20;
const MAX_PART_BYTES: u64 = 2 << 30;
/// What one reading may use beyond the ratio. It bounds a file that names one part or one link many times.
const SPARE_BYTES: u64 = 128 << 20;

pub struct Package {
    archive: RefCell<ZipArchive<Cursor<Vec<u8>>>>,
    /// By `key`.
    entries: HashMap<String, usize>,
    bytes_left: Cell<u64>,
}

/// Names are the same in any letter case, and with or without percent signs.
fn key(name: &str) -> String {
    percent_decode_str(name).decode_utf8_lossy().replace('\\', "/").trim_start_matches('/').to_lowercase()
}

impl Package {
    pub fn open(file: Vec<u8>) -> Result<Self> {
        let bytes_left = Cell::new(SPARE_BYTES + MAX_RATIO * file.len() as u64);
        // The library keeps several hundred bytes for each entry of the directory.
        if memchr::memmem::find_iter(&file, b"PK\x01\x02").nth(MAX_PARTS).is_some() {
            return Err(too_large(format_args!("its archive has over {MAX_PARTS} entries")));
        }
        let broken = |error| invalid(format_args!("its ZIP archive is cut off or damaged ({error})"));
        let mut archive = ZipArchive::new(Cursor::new(file)).map_err(broken)?;
        // The library searches backwards for a directory, so in a cut-off file it can find that of an embedded one.
        if archive.offset() > 0 {
            return Err(invalid("its ZIP archive is cut off or damaged"));
        } else if archive.has_overlapping_files().map_err(broken)? {
            return Err(invalid("the entries of its ZIP archive overlap"));
        }
        let names = archive.file_names_raw().map(|name| key(&String::from_utf8_lossy(name)));
        let entries = names.zip(0..).collect();
        Ok(Self { archive: archive.into(), entries, bytes_left })
    }

    pub fn has(&self, name: &str) -> bool {
        self.entries.contains_key(&key(name))
    }

    /// In lower case.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(String::as_str)
    }

    pub fn main_part(&self) -> Result<Option<String>> {
        let named = self.relationships("")?.first("officeDocument").map(str::to_owned);
        let usual = ["word/document.xml", "xl/workbook.xml", "ppt/presentation.xml"];
        Ok(named.or_else(|| usual.into_iter().find(|name| self.has(name)).map(str::to_owned)))
    }

    /// Counts bytes that were inflated, or that a few bytes of XML stand for.
    pub fn spend(&self, bytes: usize) -> Result<()> {
        let left = self.bytes_left.get().checked_sub(bytes as u64);
        self.bytes_left.set(left.ok_or_else(|| too_large(format_args!("it expands over {MAX_RATIO} times")))?);
        Ok(())
    }

    /// `read` also gets the size, and may open no other part.
    fn inflate<T, E: From<Error>>(
        &self,
        name: &str,
        read: impl FnOnce(&mut dyn Read, u64) -> std::result::Result<T, E>,
    ) -> std::result::Result<T, E> {
        let index = self.entries.get(&key(name)).ok_or_else(|| invalid(format_args!("its part {name} is missing")))?;
        let mut archive = self.archive.borrow_mut();
        let entry = archive.by_index(*index).map_err(|error| damaged(name, error))?;
        let size = entry.size();
        if size > SMALL_PART_BYTES.max(entry.compressed_size().saturating_mul(MAX_RATIO)) {
            return Err(too_large(format_args!("its part {name} expands over {MAX_RATIO} times")).into());
        } else if size > MAX_PART_BYTES {
            return Err(too_large(format_args!("its part {name} is over {} GiB", MAX_PART_BYTES >> 30)).into());
        }
        // Even the smallest part costs the setting up of buffers.
        self.spend((size as usize).max(1 << 10))?;
        read(&mut WithinSize { entry, bytes_left: size }, size)
    }

    pub fn stream<T, E: From<Error>>(
        &self,
        name: &str,
        read: impl FnOnce(&mut Parser) -> std::result::Result<T, E>,
    ) -> std::result::Result<T, E> {
        self.inflate(name, |source, _| read(&mut Parser::new(source, name)?))
    }

    pub fn tree(&self, name: &str) -> Result<Tree> {
        self.inflate(name, |source, size| {
            xml::check_whole(name, size)?;
            Tree::read(&mut Parser::new(source, name)?)
        })
    }

    pub fn bytes(&self, name: &str) -> Result<Vec<u8>> {
        self.inflate(name, |source, size| {
            xml::check_whole(name, size)?;
            let mut bytes = Vec::new();
            source.read_to_end(&mut bytes).map_err(|error| damaged(name, error))?;
            Ok(bytes)
        })
    }

    pub fn part(&self, name: &str) -> Result<Part> {
        Ok(Part { tree: self.tree(name)?, relationships: self.relationships(name)? })
    }

    /// A part that the text can do without. Programs that strip such parts often leave their relationships.
    pub fn related(&self, relationships: &Relationships, kind: &str) -> Result<Option<Part>> {
        relationships.first(kind).filter(|name| self.has(name)).map(|name| self.part(name)).transpose()
    }

    pub fn relationships(&self, part: &str) -> Result<Relationships> {
        let (folder, file) = part.rsplit_once('/').unwrap_or(("", part));
        let name = format!("{folder}/_rels/{file}.rels");
        let mut relationships = Relationships::default();
        if !self.has(&name) {
            return Ok(relationships);
        }
        for element in self.tree(name.trim_start_matches('/'))?.root().all("Relationship") {
            let [id, kind, target] = ["Id", "Type", "Target"].map(|name| element.attribute(name).unwrap_or_default());
            let is_external = element.attribute("TargetMode") == Some("External");
            self.spend(folder.len())?;
            let target = if is_external { target.into() } else { resolve(folder, target).into() };
            let kind = kind.rsplit('/').next().unwrap_or_default().to_owned();
            relationships.by_id.insert(id.to_owned(), relationships.all.len());
            relationships.all.push(Relationship { kind, target, is_external });
        }
        Ok(relationships)
    }
}

fn resolve(folder: &str, target: &str) -> String {
    let folder = if target.starts_with(['/', '\\']) { "" } else { folder };
    let mut path = Vec::new();
    for step in folder.split('/').chain(target.split(['/', '\\'])) {
        match step {
            "" | "." => {}
            ".." => drop(path.pop()),
            _ => path.push(step),
        }
    }
    path.join("/")
}

/// Holds an entry to the size that it declares, by which it was let in.
struct WithinSize<R> {
    entry: R,
    bytes_left: u64,
}

impl<R: Read> Read for WithinSize<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.entry.read(buffer)?;
        let left = self.bytes_left.checked_sub(count as u64);
        self.bytes_left = left.ok_or_else(|| io::Error::other("it is larger than the archive says"))?;
        Ok(count)
    }
}

pub struct Relationship {
    /// The last step of its type, which Strict and Transitional share.
    pub kind: String,
    /// A part's name, or an address.
    pub target: Rc<str>,
    pub is_external: bool,
}

#[derive(Default)]
pub struct Relationships {
    all: Vec<Relationship>,
    by_id: HashMap<String, usize>,
}

impl Relationships {
    pub fn get(&self, id: Option<&str>) -> Option<&Relationship> {
        self.by_id.get(id?).map(|index| &self.all[*index])
    }

    /// The name of a part in this archive.
    pub fn part(&self, id: Option<&str>) -> Option<&str> {
        self.get(id).filter(|found| !found.is_external).map(|found| &*found.target)
    }

    pub fn first(&self, kind: &str) -> Option<&str> {
        self.all.iter().find(|found| found.kind == kind && !found.is_external).map(|found| &*found.target)
    }

    /// The address of a link that leads out of the document.
    pub fn address(&self, id: Option<&str>) -> Option<Rc<str>> {
        self.get(id).filter(|found| found.is_external && !found.target.is_empty()).map(|found| found.target.clone())
    }
}

pub struct Part {
    tree: Tree,
    pub relationships: Relationships,
}

impl Part {
    pub fn root(&self) -> Element<'_> {
        self.tree.root()
    }
}
