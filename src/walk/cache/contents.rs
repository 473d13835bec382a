//! What is remembered of one directory.

use std::sync::{
    Arc, OnceLock,
    atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
};

use parking_lot::Mutex;

use super::index::Ticket;
use crate::walk::{
    listing::{Kind, Listing},
    rules::Rules,
    sys::DirId,
};

/// A directory, by its inode. Moving it loses nothing.
#[derive(Default)]
pub struct Node(pub(super) Mutex<Option<Arc<Contents>>>);

impl Node {
    pub fn fresh(&self) -> Option<Arc<Contents>> {
        self.0.lock().clone().filter(|contents| contents.fresh.load(Relaxed))
    }
}

#[derive(Default)]
pub struct Link {
    node: OnceLock<Arc<Node>>,
    /// The node that had this name in the listing before. It is kept from being swept until the name is resolved anew.
    former: Mutex<Option<Arc<Node>>>,
}

impl Link {
    pub fn get(&self) -> Option<&Arc<Node>> {
        self.node.get()
    }

    pub fn set(&self, node: Arc<Node>) {
        self.node.get_or_init(|| node);
        self.former.lock().take();
    }
}

/// One listing of a directory.
pub struct Contents {
    pub id: DirId,
    pub listing: Arc<Listing>,
    /// Cleared by a change to the entries or to one of `sources`.
    pub(super) fresh: Arc<AtomicBool>,
    /// The ignore files in it that are watched.
    pub(super) sources: Vec<(&'static str, Vec<u8>)>,
    /// For each child: a file's ticket, or a directory's place in `links`.
    children: Vec<AtomicU64>,
    links: Vec<Link>,
    ignored: Mutex<Option<Ignored>>,
}

/// Which children the rules ignore. That depends on where the directory is, and where a search starts.
struct Ignored {
    rules: Rules,
    path: String,
    children: Arc<[bool]>,
}

impl Contents {
    /// A file keeps its ticket across listings: its own watch would have ended that, had its name changed hands.
    pub(super) fn new(id: DirId, listing: Listing, fresh: Arc<AtomicBool>, former: Option<&Self>) -> Self {
        let mut links = Vec::new();
        let children = listing.children.iter().map(|child| {
            let before = former.and_then(|former| Some((former, former.listing.index_of(listing.name(child))?)));
            let before =
                before.filter(|(former, index)| former.listing.children[*index].kind == child.kind && !child.misnamed);
            if child.kind != Kind::Dir {
                let ticket =
                    before.map(|(former, index)| former.ticket(index)).filter(|ticket| *ticket != Ticket::DECLINED);
                return AtomicU64::new(ticket.unwrap_or(Ticket::NONE).0);
            }
            let link = before.and_then(|(former, index)| former.link(index));
            let former = link.and_then(|link| link.get().cloned().or_else(|| link.former.lock().clone()));
            links.push(Link { node: OnceLock::new(), former: Mutex::new(former) });
            AtomicU64::new(links.len() as u64 - 1)
        });
        let children = children.collect();
        Self { id, children, links, listing: Arc::new(listing), fresh, sources: Vec::new(), ignored: Mutex::new(None) }
    }

    pub fn link(&self, child: usize) -> Option<&Link> {
        (self.listing.children[child].kind == Kind::Dir)
            .then(|| &self.links[self.children[child].load(Relaxed) as usize])
    }

    pub(super) fn ticket(&self, child: usize) -> Ticket {
        Ticket(self.children[child].load(Relaxed))
    }

    /// Returns the ticket that it replaces.
    pub(super) fn set_ticket(&self, child: usize, ticket: Ticket) -> Ticket {
        Ticket(self.children[child].swap(ticket.0, Relaxed))
    }

    pub(super) fn tickets(&self) -> impl Iterator<Item = Ticket> {
        (0..self.children.len())
            .filter(|child| self.listing.children[*child].kind == Kind::File)
            .map(|child| self.ticket(child))
    }

    pub(super) fn folder_count(&self) -> usize {
        self.links.len()
    }

    pub fn source(&self, name: &str) -> Option<&[u8]> {
        self.sources.iter().find(|(known, _)| *known == name).map(|(_, bytes)| &bytes[..])
    }

    /// `path` is the directory's, and ends in `/`.
    pub fn ignored(&self, rules: &Rules, path: &str) -> Arc<[bool]> {
        let mut known = self.ignored.lock();
        if let Some(known) = known.as_ref().filter(|known| known.rules.is_same(rules) && known.path == path) {
            return known.children.clone();
        }
        let mut child_path = path.to_owned();
        let verdicts = self.listing.children.iter().map(|child| {
            child_path.replace_range(path.len().., self.listing.name(child));
            rules.ignores(&child_path, child.kind == Kind::Dir)
        });
        known
            .insert(Ignored { rules: rules.clone(), path: path.to_owned(), children: verdicts.collect() })
            .children
            .clone()
    }

    /// An estimate.
    pub(super) fn bytes(&self) -> usize {
        512 + 64 * self.children.len() + self.sources.iter().map(|(_, bytes)| bytes.len()).sum::<usize>()
    }
}
