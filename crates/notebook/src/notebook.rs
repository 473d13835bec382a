//! The cells of nbformat 4 and 3.

use std::{borrow::Cow, path::Path};

use natives_base::{CancelToken, Result};

use crate::{Flaw, Json, validate::json_flaw};

pub fn is_notebook_path(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ipynb"))
}

pub struct Notebook<'a> {
    pub root: Json<'a>,
    pub metadata: Option<Json<'a>>,
    /// Each is for [`Cell::of`].
    pub cells: Vec<Json<'a>>,
    version: Option<u32>,
}

pub struct Cell<'a> {
    pub json: Json<'a>,
    /// Such as `code` or `markdown`.
    pub kind: Option<Cow<'a, str>>,
    pub source: Option<Json<'a>>,
    pub outputs: Option<Json<'a>>,
}

impl<'a> Cell<'a> {
    pub fn of(json: Json<'a>) -> Self {
        let [kind, source, input, outputs] = json.fields(["cell_type", "source", "input", "outputs"]);
        Self { json, kind: kind.and_then(Json::string), source: source.or(input), outputs }
    }

    /// What Jupyter requires of a cell of nbformat 4, and this one lacks.
    fn lack(&self) -> Option<&'static str> {
        let [metadata, count] = self.json.fields(["metadata", "execution_count"]);
        let is_code = self.kind.as_deref() == Some("code");
        let needs = [
            (
                matches!(self.kind.as_deref(), Some("code" | "markdown" | "raw")),
                "\"cell_type\" of code, markdown or raw",
            ),
            (self.source.and_then(Json::text).is_some(), "\"source\" that is a string or a list of strings"),
            (metadata.is_some_and(Json::is_object), "\"metadata\" object"),
            (!is_code || self.outputs.is_some_and(Json::is_list), "\"outputs\" list"),
            (!is_code || count.is_some(), "\"execution_count\""),
        ];
        needs.into_iter().find(|(is_met, _)| !is_met).map(|(_, need)| need)
    }
}

impl<'a> Notebook<'a> {
    /// `text` has no byte-order mark. It takes whatever has cells, and the outer error is a stop.
    pub fn parse(text: &'a str, token: &CancelToken) -> Result<std::result::Result<Self, Flaw>> {
        if let Some(flaw) = json_flaw(text, token)? {
            return Ok(Err(flaw));
        }
        let root = Json::next_at(text, 0).expect("valid JSON has a value");
        let [cells, worksheets, version, metadata] = root.fields(["cells", "worksheets", "nbformat", "metadata"]);
        let version = version.and_then(|version| version.raw().parse().ok());
        if let Some(old @ 0..3) = version {
            let why = format!("it has nbformat {old}. Convert it with `jupyter nbconvert --to notebook`");
            return Ok(Err(Flaw::structure(0, why)));
        }
        let worksheets = worksheets.filter(|list| list.is_list() && cells.is_none());
        let lists = worksheets.into_iter().flat_map(Json::items).filter_map(|sheet| sheet.get("cells")).chain(cells);
        let all =
            lists.flat_map(Json::items).map(|cell| token.heartbeat().map(|()| cell)).collect::<Result<Vec<_>>>()?;
        let is_notebook = match version {
            Some(_) => cells.or(worksheets).is_some_and(Json::is_list),
            None => all.first().is_some_and(|cell| cell.get("cell_type").is_some()),
        };
        if !is_notebook {
            return Ok(Err(Flaw::structure(
                0,
                "it is JSON, but no notebook, which has \"nbformat\" and a list of \"cells\"",
            )));
        }
        Ok(Ok(Self { root, metadata, cells: all, version }))
    }

    /// Why `text` is no notebook, or the first field that Jupyter requires and it lacks.
    pub fn flaw_of(text: &str, token: &CancelToken) -> Result<Option<Flaw>> {
        Notebook::parse(text, token)?.map_or_else(|flaw| Ok(Some(flaw)), |notebook| notebook.missing_field(token))
    }

    pub fn missing_field(&self, token: &CancelToken) -> Result<Option<Flaw>> {
        if self.version.is_none() || !self.metadata.is_some_and(Json::is_object) {
            return Ok(Some(Flaw::structure(0, "it needs an \"nbformat\" number and a \"metadata\" object")));
        }
        for (index, cell) in self.cells.iter().enumerate().filter(|_| self.version == Some(4)) {
            token.heartbeat()?;
            if let Some(lack) = Cell::of(*cell).lack() {
                return Ok(Some(Flaw::structure(cell.span().start, format!("cell {} has no {lack}", index + 1))));
            }
        }
        Ok(None)
    }
}
