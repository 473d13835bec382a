use natives_base::{CancelToken, Result};

use super::Outline;
use crate::Source;

pub fn outline(_source: Source, _token: &CancelToken) -> Result<Outline> {
    Ok(Outline::default())
}

pub fn outline_and_identifiers(
    source: Source,
    places: &[usize],
    _length: usize,
    token: &CancelToken,
) -> Result<(Outline, Vec<usize>)> {
    Ok((outline(source, token)?, places.to_vec()))
}

pub fn may_define(_source: Source, places: &[usize], _token: &CancelToken) -> Result<bool> {
    Ok(!places.is_empty())
}
