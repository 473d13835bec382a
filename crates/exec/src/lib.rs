pub mod output;
pub mod process;
pub mod pty;
pub mod shell;
