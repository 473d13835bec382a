//! Lists the entries of a walk.

use std::ops::ControlFlow;

use natives_base::{CancelToken, Result, bridge::Sender};
use natives_fs::Kind;
use serde::Serialize;

use crate::{
    index::{Freshness, View},
    walk::{Entry, Flow, Scope, Sink, SkipCounts, Visitor},
};

pub struct Find {
    pub scope: Scope,
    pub cache: Option<Freshness>,
    pub kind: Option<Kind>,
    pub max_results: usize,
    pub sort_by_mtime: bool,
    pub stat: bool,
}

/// What has been sent so far.
#[derive(Default)]
pub struct GlobTotals {
    pub sent: usize,
    pub limit_reached: bool,
    pub counts: SkipCounts,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Record<'a> {
    path: &'a str,
    file_type: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    mtime: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    size: Option<u64>,
}

pub struct Found {
    /// A JSON object and a comma.
    json: String,
    mtime: f64,
}

impl Find {
    pub async fn run(&self, token: &CancelToken, matches: &Sender, totals: &mut GlobTotals) -> Result<()> {
        let GlobTotals { sent, limit_reached, counts } = totals;
        let mut send = |found: Found| {
            if *sent == self.max_results {
                *limit_reached = true;
                return Ok(Flow::Stop);
            }
            *sent += 1;
            matches.offer(&found.json, token).map(Flow::pause_unless)
        };
        let view = View::open(&self.scope, self.cache, token)?;
        if !self.sort_by_mtime {
            return view.walk_pausing(token, counts, || self, &mut send, || matches.ready()).await;
        }

        // One more than fits, to show that the limit was reached. The sort is stable, so ties stay in path order.
        let keep = self.max_results.saturating_add(1);
        let keep_newest = |all: &mut Vec<Found>| {
            all.sort_by(|a, b| b.mtime.total_cmp(&a.mtime));
            all.truncate(keep);
        };
        let mut newest = Vec::new();
        let walked = view.walk(token, counts, || self, &mut |found| {
            newest.push(found);
            if newest.len() / 2 > keep {
                keep_newest(&mut newest);
            }
            Ok(ControlFlow::Continue(()))
        });
        keep_newest(&mut newest);
        for found in newest {
            match send(found)? {
                Flow::Continue => {}
                Flow::Pause => matches.ready().await,
                Flow::Stop => break,
            }
        }
        walked
    }
}

impl Visitor for &Find {
    type Item = Found;

    fn visit(&mut self, entry: &Entry, out: &mut Sink<Found>, _: &CancelToken) -> Result<()> {
        if self.kind.is_some_and(|kind| kind != entry.kind) {
            out.counts.special += u32::from(entry.link_target == self.kind);
            return Ok(());
        }
        match (self.stat || self.sort_by_mtime).then(|| entry.stat()).transpose() {
            Ok(meta) => {
                let (mtime, size) = (meta.map(|meta| meta.mtime_ms), meta.map(|meta| meta.size));
                let record = Record { path: &entry.path(), file_type: entry.kind as u8, mtime, size };
                let json = serde_json::to_string(&record).expect("a record is plain data") + ",";
                let bytes = json.capacity();
                out.push(Found { json, mtime: mtime.unwrap_or(0.0) }, bytes);
            }
            Err(cause) => out.counts.io_error(&entry.path_in_scope(), &cause),
        }
        Ok(())
    }
}
