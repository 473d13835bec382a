//! What a page says about itself, in JSON-LD, Open Graph and `<meta>`, preferred in that order.

use std::collections::HashMap;

use html5ever::{local_name as tag, ns};
use natives_base::{CancelToken, Result};
use serde_json::Value;

use super::{
    dom::{Content, Dom, element, own_text, short_text},
    parse,
};

/// JSON is read in one step that cannot be stopped. Larger blocks are catalogues.
const MAX_JSON_BYTES: usize = 1 << 20;
const MAX_JSON_BLOCKS: usize = 64;
const MAX_VALUE_BYTES: usize = 16 << 10;
const MAX_AUTHORS: usize = 100;

#[derive(Default)]
pub struct Metadata {
    pub title: Option<String>,
    pub author: Option<String>,
    pub published: Option<String>,
    pub description: Option<String>,
    pub language: Option<String>,
    pub kind: Kind,
}

/// In rising order of how much it tells.
#[derive(Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    #[default]
    Unknown,
    Page,
    Collection,
    Product,
    Article,
    Discussion,
}

impl Kind {
    /// From a type of schema.org or Open Graph.
    fn named(name: &str) -> Self {
        match name.rsplit('/').next().unwrap_or_default() {
            "DiscussionForumPosting" | "QAPage" => Self::Discussion,
            "article" | "BlogPosting" | "LiveBlogPosting" | "SocialMediaPosting" | "Report" | "Recipe" => Self::Article,
            name if name.ends_with("Article") => Self::Article,
            "product" | "Product" | "ProductGroup" => Self::Product,
            "CollectionPage" | "product.group" => Self::Collection,
            name if name.ends_with("Page") => Self::Page,
            _ => Self::Unknown,
        }
    }

    fn of(item: &Value) -> Self {
        list(&item["@type"]).iter().filter_map(Value::as_str).map(Self::named).max().unwrap_or_default()
    }
}

impl Metadata {
    pub fn read(dom: &Dom, token: &CancelToken) -> Result<Self> {
        let tags = Tags::read(dom, token)?;
        let graph = tags.json.iter().flat_map(list).flat_map(|top| [top].into_iter().chain(list(&top["@graph"])));
        let items: Vec<_> = graph.flat_map(|item| [item].into_iter().chain(list(&item["mainEntity"]))).collect();
        let main = items.iter().rev().max_by_key(|item| Kind::of(item)).filter(|item| Kind::of(item) > Kind::Unknown);
        let main = main.copied().unwrap_or(&Value::Null);
        let field = |name: &str| list(&main[name]).first().and_then(|value| json_text(value, token));
        let first = |names: &[&str]| names.iter().find_map(|name| tags.values.get(*name)?.first().cloned());
        let names = |key: &&str| {
            let names = tags.values.get(*key)?.iter().filter(|name| !name.starts_with("http"));
            joined(names.cloned())
        };
        // The name of a mere `WebPage` is its `<title>`, with the site's name in it.
        let name = || field("name").filter(|_| Kind::of(main) > Kind::Collection);
        Ok(Self {
            title: (field("headline").or_else(name))
                .or_else(|| first(&["og:title", "twitter:title", "citation_title", "dc.title", "<title>"]))
                .or_else(|| field("name")),
            author: joined(list(&main["author"]).iter().take(MAX_AUTHORS).filter_map(|one| author(one, &items, token)))
                .or_else(|| ["article:author", "author", "citation_author", "dc.creator"].iter().find_map(names)),
            published: field("datePublished").or_else(|| field("dateCreated")).or_else(|| {
                first(&["article:published_time", "datepublished", "citation_publication_date", "citation_date"])
                    .or_else(|| first(&["dcterms.issued", "dc.date.issued", "dc.date", "date", "pubdate"]))
            }),
            description: field("description")
                .or_else(|| first(&["og:description", "description", "twitter:description", "dc.description"])),
            language: (first(&["<html lang>"]).or_else(|| field("inLanguage")))
                .or_else(|| first(&["content-language", "og:locale", "dc.language", "language"]))
                .map(|language| language.replace('_', "-")),
            kind: Kind::of(main)
                .max(first(&["og:type"]).map_or(Kind::Unknown, |name| Kind::named(&name)))
                .max(tags.kind),
        })
    }
}

#[derive(Default)]
struct Tags {
    /// By lower-cased name.
    values: HashMap<String, Vec<String>>,
    json: Vec<Value>,
    /// From microdata.
    kind: Kind,
}

impl Tags {
    fn read(dom: &Dom, token: &CancelToken) -> Result<Self> {
        let mut tags = Self::default();
        for (index, node) in dom.nodes().enumerate() {
            if index % 256 == 0 {
                token.heartbeat()?;
            }
            let Some(element) = element(node).filter(|element| element.name.ns == ns!(html)) else { continue };
            if element.get(tag!("itemtype")).is_some_and(|name| Kind::named(name) == Kind::Discussion) {
                tags.kind = Kind::Discussion;
            }
            match *element.tag() {
                tag!("html") => tags.add("<html lang>", element.get(tag!("lang")).or(element.get_custom("xml:lang"))),
                tag!("title") => tags.add("<title>", short_text(node).as_deref()),
                tag!("meta") => {
                    for key in [tag!("property"), tag!("name"), tag!("http-equiv"), tag!("itemprop")] {
                        // Other microdata may describe any item on the page.
                        let is_general = key != tag!("itemprop") || element.has(tag!("itemprop"), "datePublished");
                        if let Some(name) = element.get(key).filter(|_| is_general) {
                            tags.add(name.trim(), element.get(tag!("content")));
                        }
                    }
                }
                tag!("time") if element.has(tag!("itemprop"), "datePublished") => {
                    tags.add("datepublished", element.get(tag!("datetime")));
                }
                tag!("script")
                    if element.has(tag!("type"), "application/ld+json") && tags.json.len() < MAX_JSON_BLOCKS =>
                {
                    token.heartbeat()?;
                    tags.json.extend(parse_json(&own_text(node)));
                }
                _ => {}
            }
        }
        Ok(tags)
    }

    fn add(&mut self, name: &str, value: Option<&str>) {
        if let Some(value) = value.and_then(tidy) {
            self.values.entry(name.to_ascii_lowercase()).or_default().push(value);
        }
    }
}

/// Templates leave raw line breaks in strings, and wrap the whole in comments or CDATA.
fn parse_json(text: &str) -> Option<Value> {
    let text = text.split_once("CDATA[").filter(|(before, _)| !before.contains('{')).map_or(text, |(_, after)| after);
    let json = text.get(text.find(['{', '['])?..).filter(|json| json.len() <= MAX_JSON_BYTES)?;
    serde_json::Deserializer::from_str(&json.replace(['\n', '\r', '\t'], " ")).into_iter().next()?.ok()
}

/// JSON-LD allows one value wherever it allows several.
fn list(value: &Value) -> &[Value] {
    match value {
        Value::Array(values) => values,
        Value::Null => &[],
        _ => std::slice::from_ref(value),
    }
}

fn author(author: &Value, items: &[&Value], token: &CancelToken) -> Option<String> {
    token.heartbeat().ok()?;
    let described = || {
        items.iter().find(|item| item["@id"].is_string() && item["@id"] == author["@id"] && item["name"].is_string())
    };
    let name =
        [author, &author["name"]].into_iter().find(|name| name.is_string()).or_else(|| Some(&described()?["name"]));
    json_text(name?, token).filter(|name| !name.starts_with("http"))
}

fn joined(names: impl Iterator<Item = String>) -> Option<String> {
    let mut distinct = Vec::new();
    for name in names.take(MAX_AUTHORS) {
        if !distinct.contains(&name) {
            distinct.push(name);
        }
    }
    (!distinct.is_empty()).then(|| distinct.join(", "))
}

/// Pages write character references in JSON too, where the parser leaves them.
fn json_text(value: &Value, token: &CancelToken) -> Option<String> {
    let text = tidy(value.as_str().or(value["@value"].as_str())?)?;
    if !text.contains('&') {
        return Some(text);
    }
    let parsed = parse::parse(&text.replace('<', "&lt;"), token).ok()?;
    parsed.values().find_map(|content| if let Content::Text(text) = content { tidy(text) } else { None })
}

fn tidy(text: &str) -> Option<String> {
    let words: Vec<_> = text[..text.floor_char_boundary(MAX_VALUE_BYTES)].split_whitespace().collect();
    (!words.is_empty()).then(|| words.join(" "))
}
