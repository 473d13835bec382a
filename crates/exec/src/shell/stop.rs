//! The decisions of a stop: observations and the time in, signals out.
//!
//! Bash is frozen first. At a plain command it stays so while the programs end, and then abandons the command. Anywhere
//! else it is told to exit before them, so that it never sees a program die and goes on.

use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

use super::protocol::Position;
use crate::process::{Escalation, Process, ProcessName, Signal};

/// How long bash gets to leave a command whose processes are gone.
const ABANDON_TIMEOUT: Duration = Duration::from_secs(2);
/// How long it gets to reach our EXIT trap, which a command may have taken from it.
const EXIT_TIMEOUT: Duration = Duration::from_secs(1);
/// A bash that is signalled just after a fork waits for that child before it reports from the trap.
const EXIT_REPORT_DELAY: Duration = Duration::from_millis(100);
pub const SAVE_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Observation<'a> {
    /// `None` once bash has exited.
    pub position: Option<Position>,
    /// Bash is known not to ignore VTALRM, and so cannot go on with the command once it has been sent that.
    pub heeds_exit_signal: bool,
    /// What the run has started, parents first. It includes bash when that has become a program.
    pub processes: &'a [Process],
}

#[derive(Debug, PartialEq)]
pub enum Action {
    SignalBash(Signal),
    Signal(Process, Signal),
    /// What is written from now on is bash's notices about killed jobs.
    CloseOutput,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    JustFrozen,
    FrozenWhileProgramsEnd,
    Abandoning,
    Replacing,
    /// Nothing more of the command can run.
    Finishing,
}

pub struct Stop {
    phase: Phase,
    phase_began: Instant,
    escalation: Escalation,
    bash_name: ProcessName,
}

impl Stop {
    /// Bash has been sent STOP.
    pub fn new(now: Instant, grace: Duration, bash_name: ProcessName) -> Self {
        Self { phase: Phase::JustFrozen, phase_began: now, escalation: Escalation::new(grace), bash_name }
    }

    /// What to do now, or `None` when the stop is over.
    pub fn step(&mut self, now: Instant, seen: &Observation) -> Option<Vec<Action>> {
        use {Action::SignalBash, Phase::*, Position::*};
        let living: Vec<Process> = seen.processes.iter().copied().filter(|process| !process.is_zombie).collect();
        let (waited, has_given_up) = (now - self.phase_began, self.escalation.has_given_up(now));
        let resume = SignalBash(Signal::CONT);
        let (phase, mut actions) = match (self.phase, seen.position) {
            (Finishing, Some(Exiting)) if waited <= SAVE_TIMEOUT => (Finishing, vec![]),
            (Finishing, Some(Saved)) if waited <= SAVE_TIMEOUT => (Finishing, vec![SignalBash(Signal::KILL)]),
            (Finishing, _) if has_given_up => return None,
            (Finishing, None | Some(Done)) if seen.processes.is_empty() => return None,
            (_, None) => (Finishing, vec![]),
            (Finishing, Some(Done | Exec)) => (Finishing, vec![]),
            (Finishing, _) | (_, Some(Saved)) => (Finishing, vec![SignalBash(Signal::KILL)]),
            (Replacing, Some(Exiting)) => (Finishing, vec![]),
            (Replacing, _) if waited > EXIT_TIMEOUT => (Finishing, vec![SignalBash(Signal::KILL)]),
            // While bash 3.2 reads a substitution, only its handler for CHLD looks for other signals.
            (Replacing, _) => (Replacing, vec![SignalBash(Signal::CHLD)]),
            (_, Some(Done | Exec | Exiting)) => (Finishing, vec![resume]),
            (Abandoning, _) if waited <= ABANDON_TIMEOUT => (Abandoning, vec![]),
            (JustFrozen | FrozenWhileProgramsEnd, Some(Plain)) if !living.is_empty() && !has_given_up => {
                (FrozenWhileProgramsEnd, vec![])
            }
            (FrozenWhileProgramsEnd, Some(Plain)) if living.is_empty() => {
                (Abandoning, vec![Action::CloseOutput, SignalBash(Signal::TRAP), resume])
            }
            // No command catches this signal by chance, and bash runs its EXIT trap for it even while it waits.
            _ => (Replacing, vec![SignalBash(Signal::VTALRM), resume]),
        };
        if phase != self.phase {
            (self.phase, self.phase_began) = (phase, now);
        }
        if phase != Replacing || (seen.heeds_exit_signal && now - self.phase_began > EXIT_REPORT_DELAY) {
            actions.extend(self.end_processes(now, living));
        }
        Some(actions)
    }

    /// Subshells are parts of the command, so they get no grace in which to go on.
    fn end_processes(&mut self, now: Instant, living: Vec<Process>) -> Vec<Action> {
        let (mut subshells, mut programs, mut program_ids) = (Vec::new(), Vec::new(), HashSet::new());
        for process in living {
            if process.is_fork && process.name == self.bash_name && !program_ids.contains(&process.parent) {
                subshells.push((process, Signal::KILL));
            } else {
                program_ids.insert(process.pid);
                programs.push(process);
            }
        }
        let due = [subshells, self.escalation.due(now, &programs)].concat();
        // All are frozen meanwhile, or a stage of a pipeline could act on the end of its input.
        let freeze = due.iter().map(|(process, _)| Action::Signal(*process, Signal::STOP));
        let end = due.iter().map(|(process, signal)| Action::Signal(*process, *signal));
        let warned = due.iter().rev().filter(|(_, signal)| *signal != Signal::KILL);
        freeze.chain(end).chain(warned.map(|(process, _)| Action::Signal(*process, Signal::CONT))).collect()
    }

    /// How long to wait for an event before looking again.
    pub fn pause(&self, now: Instant) -> Duration {
        self.escalation.pause(now)
    }
}

#[cfg(test)]
mod tests;
