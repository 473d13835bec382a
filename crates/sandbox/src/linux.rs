pub mod git;
pub mod refusal_log;
