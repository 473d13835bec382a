//! The numbers that describe a block to the model: its own text, what it lies in, and how the blocks around it scored.
//!
//! A change here needs a new fit: see `content-model/`.

use std::{collections::HashMap, ops::Range};

use natives_base::{CancelToken, Result};

use super::{
    cues::{self, CUES, Cue, Cues, TOPICS},
    outline::{Block, Outline, Region, Shape, hash},
};
use crate::metadata::{Kind, Metadata};

/// How much of a block is read for its wording.
const SAMPLE_BYTES: usize = 400;
/// How many of the regions around a block are described, counting only those that add blocks.
const LEVELS: usize = 3;

/// Sums over any run of blocks in constant time.
pub struct Sums(Vec<f64>);

impl Sums {
    pub fn new(values: impl Iterator<Item = f32>) -> Self {
        let running = values.scan(0.0, |sum, value| {
            *sum += f64::from(value);
            Some(*sum)
        });
        Self(std::iter::once(0.0).chain(running).collect())
    }

    pub fn over(&self, blocks: &Range<usize>) -> f32 {
        (self.0[blocks.end] - self.0[blocks.start]) as f32
    }

    pub fn total(&self) -> f32 {
        self.0[self.0.len() - 1] as f32
    }
}

fn ratio(part: f32, whole: f32) -> f32 {
    if whole > 0.0 { part / whole } else { -1.0 }
}

fn flag(is_so: bool) -> f32 {
    f32::from(u8::from(is_so))
}

/// What can be said of a block's text.
pub struct Wording {
    pub ends_sentence: bool,
    pub ends_with_colon: bool,
    is_cut_off: bool,
    punctuation: f32,
    digits: f32,
    capitals: f32,
    pub topics: [u8; TOPICS],
    /// Whether it is the title, or a large part of it.
    pub is_title: bool,
    is_description: bool,
    pub names_author: bool,
    copies_before: u32,
    copies: u32,
    /// The index of the last heading before it.
    pub heading: Option<usize>,
}

/// What does not depend on any score.
pub struct Page<'a> {
    pub outline: &'a Outline,
    pub kind: Kind,
    /// Whether it says so, or most of its prose is in elements that are named as the posts of a forum.
    pub is_thread: bool,
    pub wording: Vec<Wording>,
    pub size: Sums,
    /// The size of the text outside links.
    pub prose: Sums,
    /// The size of the long blocks that are sentences.
    sentences: Sums,
    headings: Sums,
    /// The block that is the page's heading.
    pub title: Option<usize>,
    /// For each region, its cues with those of the regions around it.
    pub inherited: Vec<Cues>,
    /// For each block, the number of its group of blocks with the same path, and with the same style.
    groups: Vec<[usize; 2]>,
    /// For each block-level region with text, the group of those with its path and style, such as the posts of a thread.
    peers: Vec<Option<usize>>,
    group_count: usize,
    /// The share of the prose that has each of a few cues.
    shares: Vec<f32>,
}

impl<'a> Page<'a> {
    pub fn new(outline: &'a Outline, metadata: &Metadata, token: &CancelToken) -> Result<Self> {
        let blocks = &outline.blocks;
        let wording = read_wording(outline, metadata, token)?;
        let mut inherited: Vec<Cues> = Vec::with_capacity(outline.regions.len());
        for region in &outline.regions {
            inherited.push(region.cues.union(inherited.get(region.parent).copied().unwrap_or_default()));
        }
        let mut numbers = HashMap::new();
        let mut number = |key: u64| {
            let next = numbers.len();
            *numbers.entry(key).or_insert(next)
        };
        let mut groups = Vec::with_capacity(blocks.len());
        for block in blocks {
            token.heartbeat()?;
            let region = &outline.regions[block.region];
            groups.push([region.path, !region.style].map(&mut number));
        }
        let mut peers = Vec::with_capacity(outline.regions.len());
        for (index, region) in outline.regions.iter().enumerate() {
            token.heartbeat()?;
            let is_counted = region.container == index && !region.blocks.is_empty();
            peers.push(is_counted.then(|| number(region.style ^ region.path)));
        }
        let prose = Sums::new(blocks.iter().map(|block| block.size - block.linked));
        let share = |cue: Cue| {
            let inside = blocks.iter().filter(|block| inherited[block.region].has(cue));
            ratio(inside.map(|block| block.size - block.linked).sum(), prose.total())
        };
        let rank = |index: &usize| match (outline.shape_of(&blocks[*index]), wording[*index].is_title) {
            (Shape::Heading(1), true) => 3,
            (Shape::Heading(_), true) => 2,
            (Shape::Heading(1), false) => 1,
            _ => 0,
        };
        let is_sentences =
            |(block, wording): (&Block, &Wording)| wording.ends_sentence && block.size - block.linked > 60.0;
        Ok(Self {
            outline,
            kind: metadata.kind,
            is_thread: metadata.kind == Kind::Discussion || share(Cue::Forum) > 0.5,
            size: Sums::new(blocks.iter().map(|block| block.size)),
            sentences: Sums::new(blocks.iter().zip(&wording).map(|both| both.0.size * flag(is_sentences(both)))),
            headings: Sums::new(blocks.iter().map(|block| flag(outline.is_heading(block)))),
            title: (0..blocks.len()).rev().max_by_key(rank).filter(|index| rank(index) > 0),
            shares: [Cue::Forum, Cue::Comments, Cue::Product, Cue::Body, Cue::Main, Cue::Card].map(share).into(),
            group_count: numbers.len(),
            groups,
            peers,
            prose,
            inherited,
            wording,
        })
    }

    /// The scores to begin with: long text outside links and outside the usual surroundings.
    pub fn first_guess(&self) -> Vec<f32> {
        const SURROUNDINGS: [Cue; 9] = [
            Cue::NavTag,
            Cue::FooterTag,
            Cue::Footer,
            Cue::AsideTag,
            Cue::Sidebar,
            Cue::Comments,
            Cue::Related,
            Cue::Popup,
            Cue::Hidden,
        ];
        let is_outside = self.outline.inside(|region| {
            let is_most = self.prose.over(&region.blocks) > 0.9 * self.prose.total();
            (region.is_hidden || region.cues.has_any(&SURROUNDINGS)) && !self.holds_title(region) && !is_most
        });
        let guess = |(block, is_outside): (&Block, bool)| {
            let prose = block.size - block.linked;
            prose / block.size * (0.3 + prose / 150.0).min(1.0) * if is_outside { 0.1 } else { 1.0 }
        };
        self.outline.blocks.iter().zip(is_outside).map(guess).collect()
    }

    pub fn holds_title(&self, region: &Region) -> bool {
        self.title.is_some_and(|title| region.blocks.contains(&title))
    }
}

fn read_wording(outline: &Outline, metadata: &Metadata, token: &CancelToken) -> Result<Vec<Wording>> {
    let letters = |text: &str| -> String {
        text.chars()
            .filter(|next| next.is_alphanumeric())
            .take(SAMPLE_BYTES)
            .map(|next| next.to_ascii_lowercase())
            .collect()
    };
    let title = letters(metadata.title.as_deref().unwrap_or_default());
    let description = metadata.description.as_deref().filter(|text| text.len() > 40);
    let description = description.map(|text| &text[..text.floor_char_boundary(40)]);
    let (mut all, mut copies, mut heading) = (Vec::new(), HashMap::<u64, u32>::new(), None);
    let mut keys = Vec::with_capacity(outline.blocks.len());
    for (index, block) in outline.blocks.iter().enumerate() {
        token.heartbeat()?;
        let text = outline.text_of(block).trim();
        let sample = &text[..text.floor_char_boundary(SAMPLE_BYTES)];
        let count = |is_one: fn(&u8) -> bool| sample.bytes().filter(is_one).count() as f32 / sample.len().max(1) as f32;
        let ending = text.trim_end_matches(['"', '\'', ')', '”', '’', '»', '」']);
        let is_heading = outline.is_heading(block);
        let is_title = is_heading && {
            let own = letters(sample);
            !own.is_empty() && own.len() * 4 >= title.len() && (title.starts_with(&own) || title.ends_with(&own))
        };
        keys.push(hash(0, &sample[..sample.floor_char_boundary(100)]));
        let seen = copies.entry(keys[index]).or_default();
        all.push(Wording {
            ends_sentence: ending.ends_with(['.', '!', '?', '。', '！', '？', '।', '؟']),
            ends_with_colon: ending.ends_with([':', '：']),
            is_cut_off: ["...", "…", "…]", "...]", "»", "→"].iter().any(|end| text.ends_with(end)),
            punctuation: count(|byte| matches!(byte, b'|' | b'/' | b':' | b'@' | b'$' | b'%' | b'(')),
            digits: count(u8::is_ascii_digit),
            capitals: count(u8::is_ascii_uppercase),
            topics: cues::topics(sample),
            is_title,
            is_description: description.is_some_and(|start| sample.starts_with(start)),
            names_author: metadata.author.as_ref().is_some_and(|name| name.len() < 80 && sample.contains(name)),
            copies_before: *seen,
            copies: 0,
            heading,
        });
        *seen += 1;
        heading = if is_heading { Some(index) } else { heading };
    }
    for (wording, key) in all.iter_mut().zip(keys) {
        wording.copies = copies[&key];
    }
    Ok(all)
}

#[derive(Clone, Copy, Default)]
struct Group {
    count: f32,
    size: f32,
    kept: f32,
}

impl Group {
    fn add(&mut self, size: f32, kept: f32) {
        *self = Self { count: self.count + 1.0, size: self.size + size, kept: self.kept + kept };
    }
}

/// A page with a score from 0 to 1 for each block.
pub struct Scored<'a> {
    page: &'a Page<'a>,
    scores: &'a [f32],
    /// Size times score.
    kept: Sums,
    groups: Vec<Group>,
    /// The region in which content most outweighs the rest.
    pub core: &'a Region,
    /// The region whose own children have the most content.
    densest: &'a Region,
}

impl<'a> Scored<'a> {
    pub fn new(page: &'a Page<'a>, scores: &'a [f32]) -> Self {
        let Outline { blocks, regions, .. } = page.outline;
        let kept = Sums::new(blocks.iter().zip(scores).map(|(block, score)| block.size * score));
        let mut groups = vec![Group::default(); page.group_count];
        let mut direct = vec![0.0; regions.len()];
        for ((block, score), numbers) in blocks.iter().zip(scores).zip(&page.groups) {
            for number in numbers {
                groups[*number].add(block.size, block.size * score);
            }
            let mut around = page.outline.ancestors(block.region).take(8);
            let parent = around.find(|region| region.blocks.len() > 1).map_or(0, |region| region.container);
            direct[parent] += block.size * score;
        }
        for (region, number) in regions.iter().zip(&page.peers) {
            if let Some(number) = number {
                groups[*number].add(page.size.over(&region.blocks), kept.over(&region.blocks));
            }
        }
        let best = |value: &dyn Fn(usize) -> f32| {
            let values = (0..regions.len())
                .filter(|index| !regions[*index].blocks.is_empty())
                .map(|index| (index, value(index)));
            &regions[values.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(index, _)| index)]
        };
        let core = best(&|index| 2.0 * kept.over(&regions[index].blocks) - page.size.over(&regions[index].blocks));
        Self { page, scores, groups, core, densest: best(&|index| direct[index]), kept }
    }

    /// The mean score of a run of blocks, by size.
    fn mean(&self, blocks: &Range<usize>) -> f32 {
        ratio(self.kept.over(blocks), self.page.size.over(blocks))
    }

    /// The mean score of the blocks that have the tags and classes of this one.
    pub fn mean_of_alike(&self, index: usize) -> f32 {
        let outline = self.page.outline;
        let container = outline.regions[outline.blocks[index].region].container;
        self.page.peers[container].map_or(0.0, |number| ratio(self.groups[number].kept, self.groups[number].size))
    }

    /// The share of the page's content that is in a run of blocks.
    fn share(&self, blocks: &Range<usize>) -> f32 {
        ratio(self.kept.over(blocks), self.kept.total())
    }

    pub fn describe(&self, index: usize, row: &mut Vec<f32>) {
        row.clear();
        self.describe_text(index, row);
        self.describe_cues(index, row);
        self.describe_regions(index, row);
        self.describe_neighbours(index, row);
        self.describe_position(index, row);
    }

    fn describe_text(&self, index: usize, row: &mut Vec<f32>) {
        let (block, wording) = (&self.page.outline.blocks[index], &self.page.wording[index]);
        let shape = self.page.outline.shape_of(block);
        row.extend([self.scores[index], block.size, block.links as f32]);
        row.extend(
            [block.linked, block.linked_here, block.bold, block.italic, block.code].map(|part| part / block.size),
        );
        row.extend(
            [Shape::Paragraph, Shape::Item, Shape::Row, Shape::Code, Shape::Other].map(|one| flag(shape == one)),
        );
        row.push(if let Shape::Heading(level) = shape { f32::from(level) } else { 7.0 });
        row.extend([wording.punctuation, wording.digits, wording.capitals]);
        row.extend([wording.copies_before as f32, wording.copies as f32]);
        row.extend(wording.topics.map(f32::from));
        row.extend([wording.ends_sentence, wording.ends_with_colon, wording.is_cut_off, block.follows_image].map(flag));
        row.extend([wording.is_title, wording.is_description, wording.names_author].map(flag));
        row.extend([Cue::Author, Cue::Meta, Cue::Tags, Cue::Button].map(|cue| flag(block.inner_cues.has(cue))));
    }

    /// For each cue, how much of the page's prose the nearest region with it holds. A name means less on a larger one.
    fn describe_cues(&self, index: usize, row: &mut Vec<f32>) {
        let page = self.page;
        let (mut shares, mut known, mut is_hidden) = ([2.0; CUES], Cues::default(), false);
        for region in page.outline.ancestors(page.outline.blocks[index].region) {
            for cue in region.cues.beyond(known) {
                shares[cue] = ratio(page.prose.over(&region.blocks), page.prose.total());
            }
            known = known.union(region.cues);
            is_hidden |= region.is_hidden;
        }
        let least = |cues: &[Cue]| cues.iter().map(|cue| shares[*cue as usize]).fold(2.0, f32::min);
        row.extend(shares);
        row.extend([
            flag(is_hidden),
            least(&[Cue::NavTag, Cue::Menu, Cue::FooterTag, Cue::Footer, Cue::Popup, Cue::Sidebar, Cue::AsideTag]),
            least(&[
                Cue::Related,
                Cue::Share,
                Cue::Promotion,
                Cue::Author,
                Cue::Meta,
                Cue::Caption,
                Cue::Legal,
                Cue::Contents,
            ]),
        ]);
    }

    fn describe_regions(&self, index: usize, row: &mut Vec<f32>) {
        let page = self.page;
        let around = || page.outline.ancestors(page.outline.blocks[index].region);
        let mut count = 1;
        let mut wider =
            around().filter(|region| std::mem::replace(&mut count, region.blocks.len()) < region.blocks.len());
        let levels: [_; LEVELS] = std::array::from_fn(|_| wider.next().unwrap_or(&page.outline.regions[0]));
        // The largest part of the page that it is in and that is not the bulk of the content.
        let branch = around().take_while(|region| self.share(&region.blocks) < 0.5).last();
        for region in levels.into_iter().chain([branch.unwrap_or(levels[0])]) {
            let (blocks, size) = (&region.blocks, page.size.over(&region.blocks));
            let count = blocks.len() as f32;
            row.extend([count, size / count, self.mean(blocks), self.share(blocks)]);
            row.extend([page.prose.over(blocks) / size, page.sentences.over(blocks) / size]);
            row.extend(
                [page.headings.over(blocks), region.images as f32, region.controls as f32].map(|sum| sum / count),
            );
            row.push(flag(page.holds_title(region)));
        }
        // The repeated regions around it: the nearest beyond its own paragraph, and the outermost.
        let is_repeated = |number: &usize| self.groups[*number].count > 2.0;
        let mut repeated = around().filter_map(|region| page.peers[region.parent]).filter(is_repeated);
        let nearest = repeated.next();
        for number in [nearest, repeated.last().or(nearest)].into_iter().chain(page.groups[index].map(Some)) {
            let Some(group) = number.map(|number| self.groups[number]) else {
                row.extend([-1.0; 4]);
                continue;
            };
            row.extend([
                group.count,
                group.size / group.count,
                group.kept / group.size,
                ratio(group.kept, self.kept.total()),
            ]);
        }
        let depth = page.outline.container_of(index).depth;
        for center in [self.core, self.densest] {
            let shared = around().find(|region| {
                region.depth <= center.depth
                    && region.blocks.contains(&center.blocks.start)
                    && region.blocks.end >= center.blocks.end
            });
            let shared_depth = shared.map_or(0, |region| region.depth) as f32;
            let before =
                if index < center.blocks.start { -page.prose.over(&(index..center.blocks.start)) - 1.0 } else { 0.0 };
            let after =
                if index >= center.blocks.end { page.prose.over(&(center.blocks.end..index)) + 1.0 } else { 0.0 };
            row.extend([
                center.depth as f32 - shared_depth,
                depth as f32 - shared_depth,
                before + after,
                self.share(&center.blocks),
            ]);
        }
    }

    fn describe_neighbours(&self, index: usize, row: &mut Vec<f32>) {
        let (page, count) = (self.page, self.scores.len());
        for other in [index.checked_sub(1), Some(index + 1).filter(|next| *next < count)] {
            row.extend(other.map_or([-1.0; 5], |other| {
                let block = &page.outline.blocks[other];
                let is_heading = page.outline.is_heading(block);
                let is_alike = page.groups[other][0] == page.groups[index][0];
                [self.scores[other], block.size, block.linked / block.size, flag(is_heading), flag(is_alike)]
            }));
        }
        for reach in [3, 10] {
            let (before, after) = (index.saturating_sub(reach)..index, index + 1..count.min(index + 1 + reach));
            row.extend([self.mean(&before), self.mean(&after), self.kept.over(&before), self.kept.over(&after)]);
        }
        row.extend(page.wording[index].heading.map_or([-1.0; 5], |heading| {
            let (block, topics) = (&page.outline.blocks[heading], page.wording[heading].topics);
            let leads_away = topics[cues::Topic::Elsewhere as usize] + topics[cues::Topic::Discussion as usize];
            let leads_away = f32::from(leads_away) / block.size;
            [
                self.scores[heading],
                (index - heading) as f32,
                block.linked / block.size,
                leads_away,
                self.mean(&(heading..index)),
            ]
        }));
    }

    fn describe_position(&self, index: usize, row: &mut Vec<f32>) {
        let (page, count) = (self.page, self.scores.len());
        row.extend([self.share(&(0..index)), self.share(&(index + 1..count)), self.share(&(index..index + 1))]);
        row.extend(page.title.map_or([0.0, -1.0, -1.0], |title| {
            let between = index.min(title)..index.max(title);
            let mut around = page.outline.ancestors(page.outline.blocks[index].region);
            let shared = around.find(|region| region.blocks.contains(&title));
            [index as f32 - title as f32, self.mean(&between), shared.map_or(-1.0, |region| self.share(&region.blocks))]
        }));
        row.extend([Kind::Article, Kind::Discussion, Kind::Product].map(|kind| flag(page.kind == kind)));
        row.extend([ratio(page.sentences.total(), page.size.total()), self.kept.total()]);
        let core = &self.core.blocks;
        row.extend([self.mean(core), ratio(page.prose.over(core), page.size.over(core))]);
        row.push(ratio(page.sentences.over(core), page.size.over(core)));
        row.extend(&page.shares);
    }
}
