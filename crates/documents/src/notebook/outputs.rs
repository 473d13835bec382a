//! The outputs of a code cell: streams, results and errors.

use std::borrow::Cow;

use natives_notebook::Json;

use super::{
    bundle, terminal,
    writer::{CellWriter, Form, MAX_OUTPUT_CHARS, shortened},
};
use crate::output::Written;

const MAX_OUTPUTS: usize = 40;
/// A cell's outputs share these, but each gets at least `MIN_OUTPUT_CHARS`.
const MAX_CELL_CHARS: usize = 16_000;
const MIN_OUTPUT_CHARS: usize = 1000;

struct CellOutput<'a> {
    json: Json<'a>,
    kind: Cow<'a, str>,
    /// Such as `stdout`.
    stream: Option<Cow<'a, str>>,
}

impl<'a> CellOutput<'a> {
    fn of(json: Json<'a>) -> Self {
        let [kind, name, old_name] = json.fields(["output_type", "name", "stream"]);
        let kind = kind.and_then(Json::string).unwrap_or_default();
        let stream = (kind == "stream").then(|| name.or(old_name).and_then(Json::string).unwrap_or("stdout".into()));
        Self { json, kind, stream }
    }
}

pub fn write(list: Json, writer: &mut CellWriter) -> Written {
    let outputs: Vec<_> = list.items().map(CellOutput::of).collect();
    // Each flush of a stream may be saved as an output of its own.
    let runs: Vec<_> = outputs.chunk_by(|one, next| one.stream.is_some() && one.stream == next.stream).collect();
    writer.max_chars = (MAX_CELL_CHARS / runs.len().max(1)).clamp(MIN_OUTPUT_CHARS, MAX_OUTPUT_CHARS);
    let left_out = MAX_OUTPUTS / 2..runs.len().saturating_sub(MAX_OUTPUTS / 2);
    for (index, run) in runs.into_iter().enumerate() {
        if !left_out.contains(&index) {
            write_run(run, writer)?;
        } else if index == left_out.start {
            let plural = if left_out.len() == 1 { "" } else { "s" };
            writer.out.remark(&format!("Left out: {} output{plural}", left_out.len()))?;
        }
    }
    Ok(())
}

fn write_run(run: &[CellOutput], writer: &mut CellWriter) -> Written {
    let CellOutput { json, kind, stream } = &run[0];
    if let Some(stream) = stream {
        let text: String = run.iter().filter_map(|output| output.json.get("text")?.text()).collect();
        writer.out.remark(&format!("Output: {}", shortened(stream)))?;
        return writer.excerpt(&terminal::as_seen(&text), Form::Fenced(""));
    }
    match &**kind {
        "error" | "pyerr" => {
            writer.out.remark("Output: error")?;
            writer.excerpt(&error_text(*json), Form::Fenced(""))
        }
        "execute_result" | "pyout" | "display_data" | "update_display_data" => {
            writer.out.remark(if kind.ends_with("display_data") { "Output: display" } else { "Output: result" })?;
            // nbformat 3 has the data on the output itself.
            bundle::write(json.get("data").unwrap_or(*json), writer)
        }
        _ => writer.out.remark(&format!("Not shown: an output of the unknown type \"{}\"", shortened(kind))),
    }
}

fn error_text(error: Json) -> String {
    let [name, value, traceback] = error.fields(["ename", "evalue", "traceback"]);
    let frames: Vec<_> = traceback.into_iter().flat_map(Json::items).filter_map(Json::string).collect();
    let traceback = terminal::as_seen(&frames.join("\n"));
    let [name, value] = [name, value].map(|text| terminal::as_seen(&text.and_then(Json::text).unwrap_or_default()));
    // Most kernels have the message in the traceback.
    if !traceback.trim().is_empty() && (traceback.contains(value.trim()) || traceback.contains(&format!("{name}: "))) {
        return traceback;
    }
    format!("{name}: {value}\n{traceback}")
}
