use natives_base::{CancelToken, Result};

use super::Outline;

pub fn outline(_text: &str, _token: &CancelToken) -> Result<Outline> {
    Ok(Outline::default())
}
