//! Frees the objects that no checkpoint needs, and the oldest checkpoints when the store is too large.
//!
//! It marks from the remaining manifests, since reference counts would be rewritten by every save.

use std::collections::{HashMap, HashSet};

use natives_base::{CancelToken, Error, Result};

use super::{
    manifest::{Hash, Item},
    nodes::{self, Node},
    objects::is_damage,
    record::Record,
    store::Store,
    transitions,
};

/// Marking reads every manifest. So that the next saves need none, up to one checkpoint in this many goes before its
/// time, until the same share of the store is free.
const SPARE_SHARE: usize = 32;

pub fn too_large(max_bytes: usize) -> Error {
    Error::limit(format!(
        "The checkpoint does not fit in maxBytes, which is {max_bytes}. Raise that, or leave files out with exclude"
    ))
}

/// For each of `records`, the rows of the objects that it needs and no earlier one does. Last come those that none needs.
fn objects_by_first_user(store: &Store, records: &[Record], token: &CancelToken) -> Result<Vec<Vec<i64>>> {
    let mut reader = store.reader()?;
    let mut first_users: HashMap<Hash, usize> = HashMap::new();
    // Apart from the map, because a file may have the same bytes as a node.
    let mut read_nodes = HashSet::new();
    for (user, record) in records.iter().enumerate() {
        if !record.kind.is_whole_tree() {
            token.heartbeat()?;
            first_users.entry(record.manifest).or_insert(user);
            match transitions::read(&mut reader, &record.manifest) {
                Ok(transitions) => {
                    let sides = transitions.iter().flat_map(|transition| [&transition.old, &transition.new]);
                    for content in sides.flatten().filter_map(Item::content) {
                        first_users.entry(content.hash).or_insert(user);
                    }
                }
                Err(error) if is_damage(&error) => store.suspect_all()?,
                Err(error) => return Err(error),
            }
            continue;
        }
        // A list of written files only serves to recognise them, and needs no contents.
        let mut waiting = vec![(record.manifest, true)];
        waiting.extend(record.written.map(|top| (top, false)));
        while let Some((hash, needs_contents)) = waiting.pop() {
            token.heartbeat()?;
            if !read_nodes.insert((hash, needs_contents)) {
                continue;
            }
            first_users.entry(hash).or_insert(user);
            match nodes::read(&mut reader, &hash) {
                Ok(Node::Branch { children, .. }) => {
                    waiting.extend(children.into_iter().map(|child| (child, needs_contents)))
                }
                Ok(Node::Leaf(_)) if !needs_contents => {}
                Ok(Node::Leaf(entries)) => {
                    for content in entries.iter().filter_map(|entry| entry.item.content()) {
                        first_users.entry(content.hash).or_insert(user);
                    }
                }
                // One lost checkpoint must not keep the store from making room.
                Err(error) if is_damage(&error) => store.suspect_all()?,
                Err(error) => return Err(error),
            }
        }
    }
    let mut groups = vec![Vec::new(); records.len() + 1];
    store.each_object(|row, hash| {
        groups[hash.and_then(|hash| first_users.get(&hash).copied()).unwrap_or(records.len())].push(row);
        token.heartbeat()
    })?;
    Ok(groups)
}

pub fn remove(store: &Store, ids: &[&str], token: &CancelToken) -> Result<()> {
    ids.iter().try_for_each(|id| store.remove(id))?;
    let mut unused = objects_by_first_user(store, &store.records()?, token)?.pop().unwrap_or_default();
    store.remove_objects(&mut unused, token)
}

/// Removes the oldest checkpoints but `kept` until the store fits, and returns their ids.
pub fn make_room(store: &Store, kept: &[&str], max_bytes: usize, token: &CancelToken) -> Result<Vec<String>> {
    let mut evicted = Vec::new();
    if store.bytes()? <= max_bytes {
        return Ok(evicted);
    }
    let mut records = store.records()?;
    records.reverse();
    records.sort_by_key(|record| !kept.contains(&&*record.id));
    let mut spare = records.len() / SPARE_SHARE;
    for mut rows in objects_by_first_user(store, &records, token)?.into_iter().rev() {
        store.remove_objects(&mut rows, token)?;
        match max_bytes.checked_sub(store.bytes()?) {
            Some(room) if spare == 0 || room >= max_bytes / SPARE_SHARE => break,
            Some(_) => spare -= 1,
            None => {}
        }
        let Some(oldest) = records.pop().filter(|record| !kept.contains(&&*record.id)) else { break };
        store.remove(&oldest.id)?;
        evicted.push(oldest.id);
    }
    if store.bytes()? <= max_bytes { Ok(evicted) } else { Err(too_large(max_bytes)) }
}
