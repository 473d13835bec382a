//! Fields, which have a code and then a result. They nest, and may span paragraphs.

use crate::office::{inline::Link, tree::Element};

struct Field {
    /// Until the result begins.
    code: Option<String>,
    /// Its own, or that of a field around it.
    link: Link,
    is_in_code: bool,
}

#[derive(Default)]
pub struct Fields {
    open: Vec<Field>,
}

impl Fields {
    /// Takes a `fldChar`, and gives what a field of a form shows in place of a result.
    pub fn mark<'a>(&mut self, mark: Element<'a>) -> &'a str {
        match (mark.attribute("fldCharType"), self.open.last_mut()) {
            (Some("begin"), outer) => {
                let is_in_code = outer.is_some_and(|outer| outer.is_in_code || outer.code.is_some());
                self.open.push(Field { code: Some(String::new()), link: self.link(), is_in_code });
                return mark.child("ffData").and_then(choice).unwrap_or_default();
            }
            (Some("separate"), Some(field)) => {
                field.link = field.code.take().and_then(|code| address(&code)).or(field.link.take());
            }
            (Some("end"), _) => drop(self.open.pop()),
            _ => {}
        }
        ""
    }

    pub fn add_code(&mut self, text: &str) {
        if let Some(Field { code: Some(code), .. }) = self.open.last_mut() {
            code.push_str(text);
        }
    }

    /// The result of a field in another's code is not shown.
    pub fn is_in_code(&self) -> bool {
        self.open.last().is_some_and(|field| field.is_in_code)
    }

    pub fn link(&self) -> Link {
        self.open.last()?.link.clone()
    }

    /// A code that is never ended must not hide the rest of the document.
    pub fn end_paragraph(&mut self) {
        while self.open.pop_if(|field| field.is_in_code || field.code.is_some()).is_some() {}
    }
}

fn choice(form: Element<'_>) -> Option<&str> {
    if let Some(check_box) = form.child("checkBox") {
        return Some(if check_box.switch("checked").or(check_box.switch("default")) == Some(true) {
            "☒"
        } else {
            "☐"
        });
    }
    let list = form.child("ddList")?;
    let chosen = list.numeric_value("result").or(list.numeric_value("default")).unwrap_or(0);
    list.all("listEntry").nth(chosen)?.attribute("val")
}

/// From a code such as `HYPERLINK "https://example.com" \l "part"`.
pub fn address(code: &str) -> Link {
    let arguments = code.trim_start().strip_prefix("HYPERLINK")?.trim_start();
    let (address, switches) = match arguments.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"')?,
        None => arguments.split_once(' ').unwrap_or((arguments, "")),
    };
    if address.is_empty() || address.starts_with("\\l") {
        return None;
    }
    let anchor = switches.split_once("\\l").and_then(|(_, rest)| rest.split('"').nth(1));
    Some(anchor.map_or_else(|| address.into(), |anchor| format!("{address}#{anchor}").into()))
}
