pub mod best;
mod rank;
