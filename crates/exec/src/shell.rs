mod bash;
pub mod command;
#[cfg(linux_design)]
mod descriptors;
mod driver;
pub mod input;
pub mod job;
mod job_output;
mod overrides;
mod pipes;
pub mod protocol;
mod quoting;
mod run;
mod scratch;
mod search_path;
pub mod session;
mod snapshot;
mod spill;
pub mod standard_commands;
pub mod state;
mod stop;
#[cfg_attr(unix, path = "shell/unix.rs")]
#[cfg_attr(windows, path = "shell/windows.rs")]
mod sys;
pub mod terminal;
pub mod transcript;
pub mod trees;
pub mod user_environment;
mod user_overrides;
