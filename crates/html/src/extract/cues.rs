//! What an element's tag, role and names say about its purpose, and what a short text's words say about it.
//!
//! No cue names a site. Class names and cue words are read as English; the model's other signals hold for any language.

use html5ever::local_name as tag;

use crate::dom::Element;

#[derive(Clone, Copy, Debug)]
pub enum Cue {
    NavTag,
    Menu,
    FooterTag,
    Footer,
    Header,
    AsideTag,
    Sidebar,
    Widget,
    Comments,
    Related,
    Share,
    Promotion,
    Popup,
    Author,
    Meta,
    Caption,
    Figure,
    Tags,
    Contents,
    Content,
    Post,
    ArticleTag,
    Body,
    Main,
    Forum,
    Card,
    Product,
    Review,
    Question,
    Form,
    Hidden,
    Title,
    Summary,
    References,
    Legal,
    Gallery,
    Button,
    Quote,
    List,
    Table,
    Link,
}

pub const CUES: usize = Cue::Link as usize + 1;

#[derive(Clone, Copy, Default)]
pub struct Cues(u64);

impl Cues {
    pub fn has(self, cue: Cue) -> bool {
        self.0 >> cue as usize & 1 == 1
    }

    pub fn has_any(self, cues: &[Cue]) -> bool {
        cues.iter().any(|cue| self.has(*cue))
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// The numbers of those that are not in `known`.
    pub fn beyond(self, known: Self) -> impl Iterator<Item = usize> {
        let nonzero = |bits: u64| (bits != 0).then_some(bits);
        std::iter::successors(nonzero(self.0 & !known.0), move |bits| nonzero(bits & (bits - 1)))
            .map(|bits| bits.trailing_zeros() as usize)
    }

    fn add(&mut self, cue: Option<Cue>) {
        self.0 |= cue.map_or(0, |cue| 1 << cue as usize);
    }

    pub fn of(element: &Element) -> Self {
        let mut cues = Self::default();
        // The classes of the whole page list its features, such as `has-sidebar`.
        if matches!(*element.tag(), tag!("html") | tag!("body")) {
            return cues;
        }
        cues.add(of_tag(element));
        for attribute in &element.attributes {
            let value = &attribute.value[..attribute.value.floor_char_boundary(512)];
            match attribute.name.local {
                tag!("class") => value.split_ascii_whitespace().for_each(|class| cues.add_class(class, value)),
                // The id of a heading or a section repeats its words.
                tag!("id") if element.heading_level().is_some() || value.matches(['-', '_']).count() > 2 => {}
                tag!("id") | tag!("itemprop") => cues.add_name(value),
                tag!("role") => cues.add(of_role(value)),
                tag!("aria-hidden") if value == "true" => cues.add(Some(Cue::Hidden)),
                tag!("rel") if value == "author" || value == "tag" => cues.add_name(value),
                ref name if matches!(&**name, "data-testid" | "data-component") => cues.add_name(value),
                _ => {}
            }
        }
        if element.tag().contains('-') {
            cues.add_name(element.tag());
        }
        cues
    }

    fn add_class(&mut self, class: &str, all: &str) {
        // These list a post's topics, state a layout's options, or are utilities of a style sheet.
        const NOT_NAMES: [&str; 9] =
            ["tag-", "category-", "has-", "no-", "with-", "text-", "justify-", "align-", "bg-"];
        match class {
            "hidden" | "d-none" | "hide" if ["md", "lg"].iter().any(|wide| all.contains(wide)) => {}
            "hidden" | "d-none" | "hide" => self.add(Some(Cue::Hidden)),
            _ if is_for_screen_readers(class) => self.add(Some(Cue::Hidden)),
            _ if class.contains([':', '[']) || NOT_NAMES.iter().any(|prefix| class.starts_with(prefix)) => {}
            _ => self.add_name(class),
        }
    }

    fn add_name(&mut self, name: &str) {
        let mut after_article = false;
        for_each_word(name, |word| {
            let cue = of_word(word);
            let is_text = matches!(word, b"content" | b"body" | b"text");
            self.add(if after_article && is_text { Some(Cue::Body) } else { cue });
            after_article = matches!(cue, Some(Cue::Post)) || matches!(word, b"rich" | b"markdown");
        });
    }
}

pub fn is_for_screen_readers(class: &str) -> bool {
    matches!(class, "sr-only" | "visually-hidden" | "visuallyhidden" | "screen-reader-text" | "show-for-sr")
}

/// The runs of ASCII letters in lower case, split also where camel case begins a word.
fn for_each_word(text: &str, mut visit: impl FnMut(&[u8])) {
    let (mut word, mut length, mut after_lower) = ([0; 16], 0, false);
    for byte in text.bytes().chain([b' ']) {
        if length > 0 && (!byte.is_ascii_alphabetic() || after_lower && byte.is_ascii_uppercase()) {
            visit(&word[..length]);
            length = 0;
        }
        if byte.is_ascii_alphabetic() && length < word.len() {
            word[length] = byte.to_ascii_lowercase();
            length += 1;
        }
        after_lower = byte.is_ascii_lowercase();
    }
}

fn of_tag(element: &Element) -> Option<Cue> {
    Some(match *element.tag() {
        tag!("nav") => Cue::NavTag,
        tag!("footer") => Cue::FooterTag,
        tag!("header") => Cue::Header,
        tag!("aside") => Cue::AsideTag,
        tag!("article") => Cue::ArticleTag,
        tag!("main") => Cue::Main,
        tag!("figure") => Cue::Figure,
        tag!("figcaption") => Cue::Caption,
        tag!("form") | tag!("label") | tag!("fieldset") | tag!("search") => Cue::Form,
        tag!("dialog") => Cue::Popup,
        tag!("noscript") => Cue::Hidden,
        tag!("time") => Cue::Meta,
        tag!("address") => Cue::Author,
        tag!("button") => Cue::Button,
        tag!("details") => Cue::Question,
        tag!("blockquote") => Cue::Quote,
        tag!("ul") | tag!("ol") | tag!("dl") => Cue::List,
        tag!("table") => Cue::Table,
        tag!("a") if element.get(tag!("href")).is_some() => Cue::Link,
        _ => return None,
    })
}

fn of_role(role: &str) -> Option<Cue> {
    Some(match role {
        "navigation" | "menu" | "menubar" | "toolbar" => Cue::NavTag,
        "contentinfo" => Cue::FooterTag,
        "banner" => Cue::Header,
        "complementary" => Cue::AsideTag,
        "article" => Cue::ArticleTag,
        "main" => Cue::Main,
        "search" | "form" => Cue::Form,
        "dialog" | "alertdialog" | "tooltip" => Cue::Popup,
        "button" => Cue::Button,
        _ => return None,
    })
}

#[rustfmt::skip]
fn of_word(word: &[u8]) -> Option<Cue> {
    Some(match word {
        b"nav" | b"navbar" | b"navigation" | b"menu" | b"submenu" | b"megamenu" | b"dropdown" | b"breadcrumb"
        | b"breadcrumbs" | b"pagination" | b"pager" | b"toolbar" | b"skip" | b"navbox" | b"subnav" | b"topbar"
        | b"filter" | b"filters" | b"facet" | b"facets" => Cue::Menu,
        b"footer" | b"foot" | b"colophon" => Cue::Footer,
        b"header" | b"masthead" | b"hero" => Cue::Header,
        b"sidebar" | b"aside" | b"rail" | b"side" | b"secondary" => Cue::Sidebar,
        b"widget" | b"widgets" => Cue::Widget,
        b"comment" | b"comments" | b"commentlist" | b"disqus" | b"respond" | b"responses" => Cue::Comments,
        b"related" | b"relatedposts" | b"recommended" | b"recommendations" | b"recommend" | b"similar" | b"popular"
        | b"trending" | b"recent" | b"latest" | b"more" | b"also" | b"prev" | b"previous" | b"next" | b"recirc"
        | b"recirculation" | b"suggested" | b"outbrain" | b"taboola" | b"upsell" | b"readmore" => Cue::Related,
        b"share" | b"sharing" | b"social" | b"sharedaddy" | b"follow" | b"print" | b"likes" | b"reactions" | b"vote"
        | b"feedback" | b"actions" | b"tools" => Cue::Share,
        b"ad" | b"ads" | b"advert" | b"advertisement" | b"advertising" | b"sponsor" | b"sponsored" | b"promo"
        | b"promotion" | b"banner" | b"cta" | b"newsletter" | b"subscribe" | b"subscription" | b"signup" | b"optin"
        | b"paywall" | b"donate" | b"donation" => Cue::Promotion,
        b"cookie" | b"cookies" | b"consent" | b"gdpr" | b"modal" | b"popup" | b"dialog" | b"drawer" | b"onetrust"
        | b"cookiebot" | b"cky" | b"cmplz" | b"tooltip" | b"popover" | b"offcanvas" | b"toast" => Cue::Popup,
        b"author" | b"authors" | b"byline" | b"bio" | b"contributor" | b"avatar" | b"profile" | b"vcard" | b"user"
        | b"username" | b"signature" => Cue::Author,
        b"meta" | b"metadata" | b"date" | b"dateline" | b"time" | b"timestamp" | b"published" | b"updated" | b"posted"
        | b"stats" | b"count" => Cue::Meta,
        b"caption" | b"figcaption" | b"credit" | b"credits" | b"cutline" => Cue::Caption,
        b"image" | b"img" | b"photo" | b"picture" | b"figure" | b"video" | b"player" => Cue::Figure,
        b"tag" | b"tags" | b"categories" | b"category" | b"topics" | b"keywords" | b"badge" | b"eyebrow" | b"kicker" => Cue::Tags,
        b"toc" | b"contents" | b"jump" | b"tableofcontents" => Cue::Contents,
        b"content" | b"body" | b"text" | b"copy" | b"description" | b"paragraph" => Cue::Content,
        b"article" | b"post" | b"entry" | b"story" | b"blog" | b"news" | b"hentry" => Cue::Post,
        b"prose" | b"richtext" | b"rte" | b"wysiwyg" | b"articlebody" | b"markdown" | b"postbody" => Cue::Body,
        b"main" | b"primary" => Cue::Main,
        b"message" | b"thread" | b"topic" | b"reply" | b"answer" | b"forum" | b"discussion" | b"postbit" => Cue::Forum,
        b"card" | b"cards" | b"teaser" | b"tile" | b"thumbnail" | b"thumb" | b"preview" | b"loop" | b"feed" => Cue::Card,
        b"product" | b"products" | b"price" | b"pricing" | b"specs" | b"cart" => Cue::Product,
        b"review" | b"reviews" | b"testimonial" | b"testimonials" | b"rating" => Cue::Review,
        b"faq" | b"faqs" | b"accordion" | b"question" | b"tab" | b"tabs" => Cue::Question,
        b"form" | b"search" | b"login" | b"contact" | b"gform" => Cue::Form,
        b"title" | b"headline" | b"heading" => Cue::Title,
        b"excerpt" | b"summary" | b"subtitle" | b"dek" | b"deck" | b"standfirst" | b"lead" | b"intro" | b"abstract" => Cue::Summary,
        b"references" | b"reference" | b"reflist" | b"footnote" | b"footnotes" | b"citation" | b"sources"
        | b"bibliography" => Cue::References,
        b"copyright" | b"legal" | b"disclaimer" | b"disclosure" | b"affiliate" | b"terms" | b"privacy" => Cue::Legal,
        b"gallery" | b"carousel" | b"slider" | b"slide" | b"slideshow" | b"swiper" | b"slick" => Cue::Gallery,
        b"btn" | b"button" | b"buttons" => Cue::Button,
        _ => return None,
    })
}

#[derive(Clone, Copy)]
pub enum Topic {
    Action,
    Elsewhere,
    Legal,
    Dateline,
    Credit,
    Discussion,
    Site,
}

pub const TOPICS: usize = Topic::Site as usize + 1;

/// How many words of each topic the text has. They are English, and only add to what the structure says.
#[rustfmt::skip]
pub fn topics(text: &str) -> [u8; TOPICS] {
    let mut counts = [0u8; TOPICS];
    for_each_word(text, |word| {
        let topic = match word {
            b"subscribe" | b"newsletter" | b"newsletters" | b"inbox" | b"sign" | b"signup" | b"login" | b"register"
            | b"follow" | b"share" | b"click" | b"download" | b"join" | b"contact" | b"facebook" | b"twitter"
            | b"linkedin" | b"instagram" | b"email" | b"donate" | b"demo" | b"unsubscribe" => Topic::Action,
            b"related" | b"read" | b"more" | b"also" | b"next" | b"previous" | b"recommended" | b"popular" | b"latest"
            | b"recent" | b"articles" | b"posts" | b"stories" | b"trending" | b"similar" | b"explore" => Topic::Elsewhere,
            b"copyright" | b"rights" | b"reserved" | b"privacy" | b"cookies" | b"terms" | b"affiliate" | b"commission"
            | b"disclaimer" | b"advertisement" | b"sponsored" | b"javascript" | b"trademarks" => Topic::Legal,
            b"by" | b"posted" | b"published" | b"updated" | b"written" | b"author" | b"min" | b"ago" | b"reviewed"
            | b"editor" | b"writer" | b"reporter" | b"tags" | b"tagged" | b"filed" | b"reporting" | b"editing" => Topic::Dateline,
            b"photo" | b"image" | b"images" | b"credit" | b"getty" | b"source" | b"courtesy" | b"photograph"
            | b"shutterstock" | b"unsplash" | b"screenshot" | b"caption" => Topic::Credit,
            b"comment" | b"comments" | b"reply" | b"replies" | b"responses" | b"says" | b"joined" => Topic::Discussion,
            b"we" | b"our" | b"us" => Topic::Site,
            _ => return,
        };
        counts[topic as usize] = counts[topic as usize].saturating_add(1);
    });
    counts
}

/// Whether it asks the reader to subscribe to the site, or to follow it.
pub fn is_appeal(text: &str) -> bool {
    let (mut asks, mut offers) = (false, false);
    for_each_word(text, |word| {
        asks |= matches!(word, b"subscribe" | b"sign" | b"follow" | b"join" | b"subscribing" | b"signing");
        offers |= matches!(word, b"newsletter" | b"newsletters" | b"inbox" | b"twitter" | b"facebook" | b"instagram");
    });
    asks && offers
}
