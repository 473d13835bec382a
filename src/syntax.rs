//! The calls on syntax trees. Their long results go through the call's stream.

pub mod check;
pub mod outline;
pub mod search;

use natives_base::Result;
use natives_syntax::Language;

pub fn check_language(name: Option<String>) -> Result<Option<Language>> {
    name.as_deref().map(Language::named).transpose()
}
