//! One thread's depth-first walk: decides about each entry, and shares the rest of its job from time to time.

use std::path::Path;

use super::{
    Entry, Kind, Outbox, Visitor,
    cache::Known,
    folder::{Folder, Place, Span},
    listing::Child,
    plan::Plan,
    schedule::Runner,
};
use crate::error::Result;

/// A job shares its remainder after this much cost, which keeps every thread near the front of the order.
const JOB_COST: usize = 2048;
const FOLDER_COST: usize = 32;
/// Deeper than a path can be named on any supported system.
const DEEPEST: usize = 2048;

/// What the patterns want of one entry.
#[derive(Default)]
struct Interest {
    itself: bool,
    /// The patterns that may match inside it.
    inside: Vec<usize>,
}

impl Interest {
    fn is_none(&self) -> bool {
        !self.itself && self.inside.is_empty()
    }
}

pub struct Worker<'a, V> {
    plan: &'a Plan<'a>,
    visitor: V,
    /// The current entry's absolute path and its shown path. Both buffers are reused.
    path: String,
    shown: String,
    cost: usize,
    selects_every_file: bool,
}

impl<V: Visitor> Runner<V::Item> for Worker<'_, V> {
    fn run(&mut self, span: Span, out: &mut Outbox<V::Item>) -> Result<()> {
        let mut stack = vec![span];
        self.cost = 0;
        while let Some(top) = stack.last_mut() {
            self.skim(top, out);
            let Some(index) = top.range.next() else {
                stack.pop();
                continue;
            };
            out.token().heartbeat()?;
            let inner = if self.cost >= JOB_COST || out.others_are_idle() {
                let folder = top.folder.clone();
                self.share(&mut stack, out);
                self.step(&folder, index, out)?
            } else {
                self.step(&top.folder, index, out)?
            };
            stack.extend(inner.map(Folder::whole));
        }
        // A listing that a stop cut short must not pass for a whole one.
        out.token().heartbeat()
    }
}

impl<'a, V: Visitor> Worker<'a, V> {
    pub fn new(plan: &'a Plan<'a>, visitor: V) -> Self {
        Self {
            plan,
            visitor,
            path: String::new(),
            shown: String::new(),
            cost: 0,
            selects_every_file: plan.selects_every_file(),
        }
    }

    /// Gives away everything after the current entry. The nearest run is cut in two, so that one flat folder can
    /// keep several threads busy.
    fn share(&mut self, stack: &mut Vec<Span>, out: &Outbox<V::Item>) {
        self.cost = 0;
        stack.retain(|span| !span.range.is_empty());
        let Some(nearest) = stack.last_mut() else { return };
        let cut = nearest.range.start + (nearest.range.len() / 2).min(JOB_COST / V::COST);
        let front = Span { folder: nearest.folder.clone(), range: nearest.range.start..cut };
        nearest.range.start = cut;
        stack.extend(Some(front).filter(|span| !span.range.is_empty()));
        out.share(stack.drain(..).map(Span::into_job).collect());
    }

    /// Whether an entry is a cached file that no filter can object to, as most are.
    fn is_plain(&self, folder: &Folder, index: usize) -> bool {
        let child = &folder.listing.children[index];
        self.selects_every_file
            && child.kind == Kind::File
            && !child.misnamed
            && !child.is_dotted
            && folder.cached.as_ref().is_some_and(|(_, ignored)| !ignored[index])
    }

    /// Passes over the plain files at the front of `span` that are known to give nothing, at a few nanoseconds each.
    fn skim(&mut self, Span { folder, range }: &mut Span, out: &mut Outbox<V::Item>) {
        let Some((view, (contents, _))) = self.plan.cache.as_ref().zip(folder.cached.as_ref()) else { return };
        let mut needed = None;
        while range.start < range.end && self.is_plain(folder, range.start) {
            let needed = *needed.get_or_insert_with(|| self.visitor.needed_letters(&folder.place.shown));
            if view.known(contents, range.start) == Known::NoMatch {
                out.tally.searched += 1;
            } else if folder.listing.children[range.start].letters & needed == needed {
                break;
            }
            range.start += 1;
        }
    }

    /// Visits one entry, and returns it as a folder if the walk goes inside.
    fn step(&mut self, folder: &Folder, index: usize, out: &mut Outbox<V::Item>) -> Result<Option<Folder>> {
        let (plan, place) = (self.plan, &folder.place);
        let child = &folder.listing.children[index];
        let name = folder.listing.name(child);
        self.cost += 1;
        if self.is_plain(folder, index) {
            return self.visit(folder, index, Kind::File, out).map(|()| None);
        }
        join(&mut self.path, &place.path, name);
        join(&mut self.shown, &place.shown, name);

        let Some((kind, interest)) = self.admit(folder, index, out) else { return Ok(None) };
        if interest.itself {
            if kind == Kind::Special || (kind == Kind::Symlink && plan.scope.files_only) {
                out.tally.special += 1;
            } else {
                self.visit(folder, index, kind, out)?;
            }
        }
        if interest.inside.is_empty() {
            return Ok(None);
        }
        if place.depth() >= DEEPEST {
            out.tally.error(&self.shown, "ENAMETOOLONG");
            return Ok(None);
        }
        self.cost += FOLDER_COST;
        // A walk that started above the base may come back down to it.
        let returns = place.shown.starts_with("../") && plan.base.starts_with(&self.path);
        let shown = if returns { plan.prefix_of(Path::new(&self.path)) } else { [&self.shown, "/"].concat() };
        let inner = Place {
            path: [&self.path, "/"].concat(),
            shown,
            root_length: place.root_length,
            position: [&place.position[..], &[index as u32]].concat(),
            patterns: interest.inside,
            rules: place.rules.clone(),
            trail: place.trail.clone(),
        };
        let token = out.token();
        let link = folder.cached.as_ref().and_then(|(contents, _)| contents.link(index));
        let read =
            Folder::read(plan, inner, link, |to_list| folder.dir()?.open_dir(name, to_list), &mut out.tally, token);
        Ok(read.map_err(|code| out.tally.error(&self.shown, code)).ok())
    }

    /// Hands an entry to the visitor, unless the cache knows the outcome.
    fn visit(&mut self, folder: &Folder, index: usize, kind: Kind, out: &mut Outbox<V::Item>) -> Result<()> {
        let (view, child) = (self.plan.cache.as_ref(), &folder.listing.children[index]);
        let cached = view.zip(folder.cached.as_ref()).filter(|_| child.kind == Kind::File);
        match cached.map(|(view, (contents, _))| view.known(contents, index)) {
            Some(Known::NoMatch) => out.tally.searched += 1,
            Some(Known::Binary) => out.tally.binary += 1,
            _ => {
                self.cost += V::COST;
                join(&mut self.shown, &folder.place.shown, folder.listing.name(child));
                let entry = Entry { path: &self.shown, kind, folder, index, store: view.map(|view| &*view.store) };
                self.visitor.visit(&entry, out, out.token())?;
            }
        }
        Ok(())
    }

    /// Applies every filter. An entry counts as skipped only if a pattern wanted it.
    fn admit(&self, folder: &Folder, index: usize, out: &mut Outbox<V::Item>) -> Option<(Kind, Interest)> {
        let (scope, place, child) = (self.plan.scope, &folder.place, &folder.listing.children[index]);
        let name = folder.listing.name(child);
        let mut broken = None;
        let mut target = child.kind;
        if child.kind == Kind::Symlink && (scope.follow_symlinks || self.is_spelled(place, name)) {
            match folder.dir().and_then(|dir| dir.stat(name, true)) {
                Ok(meta) => target = meta.kind,
                Err(cause) => broken = Some(cause),
            }
        }
        let kind = if scope.follow_symlinks || scope.files_only { target } else { child.kind };

        let mut interest = self.interest(folder, child, (kind, target), false);
        if interest.is_none() || self.plan.excludes(&self.shown, target == Kind::Dir) {
            return None;
        }
        let is_hidden = !scope.hidden && child.is_dotted;
        let is_git = name == ".git";
        if is_git
            || is_hidden
            || (scope.skip_node_modules && target == Kind::Dir && name == "node_modules")
            || match &folder.cached {
                Some((_, ignored)) if target == child.kind => ignored[index],
                _ => place.rules.ignores(&self.path, target == Kind::Dir),
            }
        {
            interest = self.interest(folder, child, (kind, target), true);
            if interest.is_none() {
                out.tally.hidden += u32::from(!is_git && is_hidden);
                out.tally.ignored += u32::from(!is_git && !is_hidden);
                return None;
            }
        }
        match broken {
            _ if child.misnamed => out.tally.error(&self.shown, "EILSEQ"),
            Some(cause) if scope.files_only => out.tally.io_error(&self.shown, &cause),
            _ => return Some((kind, interest)),
        }
        None
    }

    fn is_spelled(&self, place: &Place, name: &str) -> bool {
        let mut literals =
            place.patterns.iter().filter_map(|index| self.plan.patterns[*index].literal.get(place.depth()));
        literals.any(|literal| self.plan.spells(literal, name))
    }

    /// `kind` is what the entry is reported as, `target` what it leads to.
    fn interest(&self, folder: &Folder, child: &Child, (kind, target): (Kind, Kind), spelled_only: bool) -> Interest {
        let (plan, place, name) = (self.plan, &folder.place, folder.listing.name(child));
        let depth = place.depth() + 1;
        let mut interest = Interest::default();
        let may_match = !(plan.scope.files_only && kind == Kind::Dir);
        for &index in &place.patterns {
            let pattern = &plan.patterns[index];
            let literal = pattern.literal.get(depth - 1);
            let applies = literal.map_or(!spelled_only, |literal| plan.spells(literal, name));
            if !applies || depth > pattern.max_depth {
                continue;
            }
            if may_match && !interest.itself && (kind == Kind::Dir || !pattern.dirs_only) {
                interest.itself = match &pattern.rest {
                    None => depth == pattern.literal.len(),
                    Some(_) if literal.is_some() => false,
                    Some(rest) => {
                        let below_root = &self.path[place.root_length..];
                        rest.is_match(below_root.splitn(pattern.literal.len() + 1, '/').last().unwrap_or(name))
                    }
                };
            }
            // A link is entered by the patterns that spell it out, even when links are not followed.
            let reachable = child.kind == Kind::Dir || plan.scope.follow_symlinks || literal.is_some();
            if target == Kind::Dir && reachable && depth < pattern.max_depth {
                interest.inside.push(index);
            }
        }
        interest.itself = interest.itself && plan.has_wanted_type(name);
        interest
    }
}

fn join(buffer: &mut String, prefix: &str, name: &str) {
    buffer.clear();
    buffer.push_str(prefix);
    buffer.push_str(name);
}
