//! One thread's depth-first walk: decides about each entry, and shares the rest of its unit from time to time.

use std::path::Path;

use natives_base::Result;
use natives_fs::Kind;

use super::{
    Entry, MAX_DEPTH, Rules, Sink, Source, Subfolder, Verdict, Visitor,
    folder::{Folder, Place, Span},
    listing::Child,
    plan::Plan,
    schedule::Runner,
};

/// A unit shares its remainder after this much cost, which keeps every thread near the front of the order.
const JOB_COST: usize = 2048;
const FOLDER_COST: usize = 32;
/// The cost between two looks at the token and at the other threads.
const CHECK_COST: usize = 32;

/// What the patterns want of one entry.
#[derive(Default)]
struct Interest {
    itself: bool,
    /// The patterns that may match inside it.
    inside: Vec<usize>,
    /// It is a link to a folder that a pattern could match, or match inside, if links were followed.
    behind_link: bool,
}

impl Interest {
    fn is_none(&self) -> bool {
        !self.itself && self.inside.is_empty() && !self.behind_link
    }
}

/// How much of an entry's name a pattern has to spell out.
#[derive(Clone, Copy, PartialEq)]
enum Spelling {
    Nothing,
    LeadingDot,
    WholeName,
}

#[derive(Clone, Copy)]
struct Kinds {
    reported: Kind,
    /// What the entry leads to, as far as the walk follows it.
    reached: Kind,
    /// What it leads to in the end.
    target: Kind,
}

struct Admitted {
    kinds: Kinds,
    interest: Interest,
    only_tracked: bool,
}

pub struct Worker<'a, V> {
    plan: &'a Plan<'a>,
    source: &'a dyn Source,
    visitor: V,
    /// The current entry's absolute path and its shown path, where `step` finds that they are needed.
    path: String,
    shown: String,
    matches_whole_paths: bool,
}

impl<V: Visitor> Runner<V::Item> for Worker<'_, V> {
    fn run(&mut self, span: Span, out: &mut Sink<V::Item>) -> Result<()> {
        let (mut stack, mut next_check) = (vec![Span { progress: 0, ..span }], 0);
        while let Some(top) = stack.last_mut() {
            let Some(index) = top.range.next() else {
                stack.pop();
                continue;
            };
            let mut must_share = false;
            if out.cost >= next_check {
                out.token().heartbeat()?;
                must_share = out.cost >= JOB_COST || out.others_are_idle() || out.is_paused();
                out.cost = if must_share { 0 } else { out.cost };
                next_check = out.cost + CHECK_COST;
            }
            let kept;
            let folder = if must_share {
                kept = top.folder.clone();
                Self::share(&mut stack, out);
                &kept
            } else {
                &top.folder
            };
            let inner = self.step(folder, index, out)?;
            if out.progress > 0 {
                let again = Span { folder: folder.clone(), range: index..index + 1, progress: out.take_progress() };
                Self::share(&mut stack, out);
                out.share(vec![again.into_job()]);
            } else if let Some(inner) = inner {
                stack.push(inner);
            }
        }
        // A listing that a stop cut short must not pass for a whole one.
        out.token().heartbeat()
    }
}

impl<'a, V: Visitor> Worker<'a, V> {
    pub fn new(plan: &'a Plan<'a>, source: &'a dyn Source, visitor: V) -> Self {
        let matches_whole_paths = plan.matches_whole_paths();
        Self { plan, source, visitor, path: String::new(), shown: String::new(), matches_whole_paths }
    }

    /// Gives away everything after the current entry. The nearest run is cut in two, so that one flat folder can
    /// keep several threads busy.
    fn share(stack: &mut Vec<Span>, out: &Sink<V::Item>) {
        stack.retain(|span| !span.range.is_empty());
        let Some(nearest) = stack.last_mut() else { return };
        let cut = nearest.range.start + (nearest.range.len() / 2).min(JOB_COST / V::COST);
        let front = Span { folder: nearest.folder.clone(), range: nearest.range.start..cut, progress: 0 };
        nearest.range.start = cut;
        stack.extend(Some(front).filter(|span| !span.range.is_empty()));
        out.share(stack.drain(..).map(Span::into_job).collect());
    }

    /// Visits one entry, and returns its own entries if the walk goes inside.
    #[inline]
    fn step(&mut self, folder: &Folder, index: usize, out: &mut Sink<V::Item>) -> Result<Option<Span>> {
        let child = &folder.listing.children[index];
        out.cost += 1;
        // The usual entry of a cached search, for which `admit` would take longer than the visit.
        if folder.wants_every_file
            && (child.kind, child.is_dotted, child.misnamed) == (Kind::File, false, false)
            && folder.verdicts.as_ref().is_some_and(|verdicts| verdicts[index] == Verdict::Kept)
        {
            let entry = Entry { kind: Kind::File, link_target: None, plan: self.plan, folder, index };
            return self.visitor.visit(&entry, out, out.token()).map(|()| None);
        }
        self.step_through_filters(folder, index, out)
    }

    #[inline(never)]
    fn step_through_filters(&mut self, folder: &Folder, index: usize, out: &mut Sink<V::Item>) -> Result<Option<Span>> {
        let child = &folder.listing.children[index];
        if self.matches_whole_paths || folder.verdicts.is_none() || child.kind != Kind::File || child.misnamed {
            join(&mut self.path, &folder.place.path, folder.listing.name(child));
            join(&mut self.shown, &folder.place.shown, folder.listing.name(child));
        }
        let Some(Admitted { kinds, interest, only_tracked }) = self.admit(folder, index, out) else {
            self.visitor.pass_over(folder, index, out);
            return Ok(None);
        };
        let kind = kinds.reported;
        let is_special = kind == Kind::Special || (kind == Kind::Symlink && self.plan.scope.files_only);
        out.counts.special += u32::from(interest.behind_link || (interest.itself && is_special));
        if interest.itself && !is_special {
            let link_target = (kind == Kind::Symlink && !interest.behind_link).then_some(kinds.target);
            self.visitor.visit(&Entry { kind, link_target, plan: self.plan, folder, index }, out, out.token())?;
        }
        if is_special {
            self.visitor.pass_over(folder, index, out);
        }
        if interest.inside.is_empty() {
            return Ok(None);
        }
        let rules = folder.place.rules.below(only_tracked);
        let subfolder = Subfolder { plan: self.plan, parent: folder, index, path: &self.path, rules: &rules };
        if let Some(counts) = self.visitor.rules_out(&subfolder, out.token()) {
            out.counts.add(counts);
            return Ok(None);
        }
        let inner = self.enter(folder, index, interest.inside, rules, out)?;
        if inner.is_none() && !is_special {
            self.visitor.pass_over(folder, index, out);
        }
        Ok(inner)
    }

    fn enter(
        &self,
        folder: &Folder,
        index: usize,
        patterns: Vec<usize>,
        rules: Rules,
        out: &mut Sink<V::Item>,
    ) -> Result<Option<Span>> {
        let (plan, place) = (self.plan, &folder.place);
        if place.depth() >= MAX_DEPTH {
            out.counts.error(&self.shown, "ENAMETOOLONG");
            return Ok(None);
        }
        out.cost += FOLDER_COST;
        // A walk that started above the base may come back down to it.
        let returns = place.shown.starts_with("../") && plan.base.starts_with(&self.path);
        let shown = if returns { plan.prefix_of(Path::new(&self.path)) } else { [&self.shown, "/"].concat() };
        let inner = Place {
            path: [&self.path, "/"].concat(),
            shown,
            root_length: place.root_length,
            position: [&place.position[..], &[index as u32]].concat(),
            patterns,
            rules,
            trail: place.trail.clone(),
        };
        let token = out.token();
        let read = Folder::read(plan, self.source, inner, Some((folder, index)), &mut out.counts, token)?;
        Ok(read.map(Folder::whole).map_err(|code| out.counts.error(&self.shown, code)).ok())
    }

    /// Applies every filter. An entry counts as skipped only if a pattern wanted it.
    #[inline]
    fn admit(&self, folder: &Folder, index: usize, out: &mut Sink<V::Item>) -> Option<Admitted> {
        let (scope, place, child) = (self.plan.scope, &folder.place, &folder.listing.children[index]);
        let name = folder.listing.name(child);
        let (mut kinds, mut broken) = (Kinds { reported: child.kind, reached: child.kind, target: child.kind }, None);
        if child.kind == Kind::Symlink {
            let target = folder.dir().and_then(|dir| dir.stat(name, true));
            kinds.target = target.as_ref().map_or(child.kind, |meta| meta.kind);
            if scope.follow_symlinks || self.is_spelled(place, name) {
                (kinds.reached, broken) = (kinds.target, target.err());
                kinds.reported = if scope.follow_symlinks || scope.files_only { kinds.target } else { child.kind };
            }
        }
        let is_dir = kinds.reached == Kind::Dir;
        let mut interest = self.interest(folder, child, kinds, Spelling::Nothing);
        if interest.is_none() || self.plan.excludes(&self.shown, is_dir || interest.behind_link && !interest.itself) {
            return None;
        }
        let is_git = name == ".git";
        if child.is_dotted && !scope.hidden && !is_git {
            interest = self.interest(folder, child, kinds, Spelling::LeadingDot);
            if interest.is_none() {
                out.counts.hidden += 1;
                return None;
            }
        }
        let verdict = match &folder.verdicts {
            _ if is_git || (scope.skip_node_modules && is_dir && name == "node_modules") => Verdict::Ignored,
            Some(verdicts) if kinds.reached == child.kind => verdicts[index],
            _ => place.rules.verdict(&self.path, is_dir),
        };
        if verdict == Verdict::Ignored {
            interest = self.interest(folder, child, kinds, Spelling::WholeName);
            if interest.is_none() {
                out.counts.ignored += u32::from(!is_git);
                return None;
            }
        }
        let only_tracked = verdict == Verdict::OnlyTracked && !self.is_spelled(place, name);
        match broken {
            _ if child.misnamed => out.counts.error(&self.shown, "EILSEQ"),
            Some(cause) if scope.files_only => out.counts.io_error(&self.shown, &cause),
            _ => return Some(Admitted { kinds, interest, only_tracked }),
        }
        None
    }

    fn is_spelled(&self, place: &Place, name: &str) -> bool {
        let mut literals =
            place.patterns.iter().filter_map(|index| self.plan.patterns[*index].literal.get(place.depth()));
        literals.any(|literal| self.plan.spells(literal, name))
    }

    #[inline]
    fn interest(&self, folder: &Folder, child: &Child, kinds: Kinds, needed: Spelling) -> Interest {
        let (plan, place, name) = (self.plan, &folder.place, folder.listing.name(child));
        let (depth, kind) = (place.depth() + 1, kinds.reported);
        let mut interest = Interest::default();
        let may_match = !(plan.scope.files_only && kind == Kind::Dir);
        for &index in &place.patterns {
            let pattern = &plan.patterns[index];
            let literal = pattern.literal.get(depth - 1);
            let applies = match (literal, needed) {
                (Some(literal), _) => plan.spells(literal, name),
                (None, Spelling::LeadingDot) => pattern.dotted.iter().any(|dotted| dotted.is_match(name)),
                (None, _) => needed == Spelling::Nothing,
            };
            if !applies || depth > pattern.max_depth {
                continue;
            }
            if may_match && !interest.itself && (kind == Kind::Dir || !pattern.dirs_only) {
                interest.itself = match &pattern.rest {
                    None => depth == pattern.literal.len(),
                    Some(_) if literal.is_some() => false,
                    Some(rest) if !rest.needs_whole_path() => rest.is_match(name),
                    Some(rest) => {
                        let below_root = &self.path[place.root_length..];
                        rest.is_match(below_root.splitn(pattern.literal.len() + 1, '/').last().unwrap_or(name))
                    }
                };
            }
            // A link is entered by the patterns that spell it out, even when links are not followed.
            let reachable = child.kind == Kind::Dir || plan.scope.follow_symlinks || literal.is_some();
            if kinds.target == Kind::Dir && reachable && depth < pattern.max_depth {
                interest.inside.push(index);
            }
            interest.behind_link |=
                kinds.target == Kind::Dir && !reachable && (depth < pattern.max_depth || pattern.dirs_only);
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
