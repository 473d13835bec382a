//! Keeps confined commands from changing what git runs.
