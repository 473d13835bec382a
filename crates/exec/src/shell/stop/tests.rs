use super::{
    Action::{CloseOutput, Signal, SignalBash},
    Position::*,
    *,
};
use crate::process::Signal as S;

const GRACE_MS: u64 = 100;
const BASH: ProcessName = [b'b'; 16];

fn program(pid: u32, parent: u32) -> Process {
    Process { pid, parent, ..Process::default() }
}

fn subshell(pid: u32, parent: u32) -> Process {
    Process { name: BASH, is_fork: true, ..program(pid, parent) }
}

/// A stop, as a function of the milliseconds since it began and what is seen then.
fn begin() -> impl FnMut(u64, Option<Position>, &[Process]) -> Option<Vec<Action>> {
    let began = Instant::now();
    let mut stop = Stop::new(began, Duration::from_millis(GRACE_MS), BASH);
    move |ms, position, processes| {
        stop.step(began + Duration::from_millis(ms), &Observation { position, heeds_exit_signal: false, processes })
    }
}

fn warning(process: Process) -> Vec<Action> {
    [S::STOP, S::TERM, S::CONT].map(|signal| Signal(process, signal)).into()
}

fn to_bash<const N: usize>(signals: [S; N]) -> Vec<Action> {
    signals.map(SignalBash).into()
}

#[test]
fn bash_stays_frozen_at_a_plain_command_until_its_programs_are_gone() {
    let (mut step, sleep) = (begin(), program(2, 1));
    assert_eq!(step(0, Some(Plain), &[sleep]), Some(warning(sleep)));
    assert_eq!(step(1, Some(Plain), &[sleep]), Some(vec![]));
    assert_eq!(step(GRACE_MS, Some(Plain), &[sleep]), Some(vec![Signal(sleep, S::STOP), Signal(sleep, S::KILL)]));
    let zombie = Process { is_zombie: true, ..sleep };
    assert_eq!(step(101, Some(Plain), &[zombie]), Some(vec![CloseOutput, SignalBash(S::TRAP), SignalBash(S::CONT)]));
    assert_eq!(step(102, Some(Done), &[]), Some(to_bash([S::CONT])));
    assert_eq!(step(102, Some(Done), &[]), None);
}

#[test]
fn no_program_is_signalled_while_a_doubtful_bash_could_go_on() {
    let (mut step, sleep) = (begin(), program(2, 1));
    assert_eq!(step(0, Some(Doubtful), &[sleep]), Some(to_bash([S::VTALRM, S::CONT])));
    assert_eq!(step(900, Some(Doubtful), &[sleep]), Some(to_bash([S::CHLD])));
    let Some(actions) = step(1001, Some(Doubtful), &[sleep]) else { panic!("the stop ended early") };
    assert_eq!((&actions[0], &actions[1..]), (&SignalBash(S::KILL), &warning(sleep)[..]));
    assert_eq!(step(1002, None, &[]), None);
}

#[test]
fn a_bash_that_is_exiting_but_waits_for_its_child_is_freed() {
    let (began, sleep) = (Instant::now(), program(2, 1));
    let mut stop = Stop::new(began, Duration::from_millis(GRACE_MS), BASH);
    let seen = Observation { position: Some(Doubtful), heeds_exit_signal: true, processes: &[sleep] };
    assert_eq!(stop.step(began, &seen), Some(to_bash([S::VTALRM, S::CONT])));
    let actions = stop.step(began + Duration::from_millis(101), &seen).unwrap_or_default();
    assert_eq!(actions[1..], warning(sleep));
}

#[test]
fn programs_end_while_bash_saves_and_the_users_exit_trap_does_not_run() {
    let (mut step, sleep) = (begin(), program(2, 1));
    step(0, Some(Doubtful), &[sleep]);
    assert_eq!(step(1, Some(Exiting), &[sleep]), Some(warning(sleep)));
    assert_eq!(step(5000, Some(Exiting), &[]), Some(vec![]));
    assert_eq!(step(5001, Some(Saved), &[]), Some(to_bash([S::KILL])));
}

#[test]
fn a_bash_whose_exit_trap_may_be_the_users_is_killed_before_its_programs_end() {
    let sleep = program(2, 1);
    let actions = begin()(0, Some(Saved), &[sleep]).unwrap_or_default();
    assert_eq!((&actions[0], &actions[1..]), (&SignalBash(S::KILL), &warning(sleep)[..]));
}

#[test]
fn a_bash_that_moved_on_as_it_was_frozen_is_replaced() {
    let mut step = begin();
    step(0, Some(Plain), &[program(2, 1)]);
    assert_eq!(step(1, Some(Doubtful), &[]), Some(to_bash([S::VTALRM, S::CONT])));
}

#[test]
fn subshells_are_killed_at_once_but_a_programs_own_forks_are_not() {
    let processes = [subshell(2, 1), program(3, 2), subshell(4, 3)];
    let actions = begin()(0, Some(Plain), &processes).unwrap_or_default();
    let expected = [Signal(processes[0], S::KILL), Signal(processes[1], S::TERM), Signal(processes[2], S::TERM)];
    assert_eq!(actions[..3], processes.map(|process| Signal(process, S::STOP)));
    assert_eq!(actions[3..6], expected);
}

#[test]
fn every_stop_ends_and_leaves_no_bash_frozen() {
    for seed in 0..5000 {
        let (mut rng, mut step) = (fastrand::Rng::with_seed(seed), begin());
        let positions = [Doubtful, Plain, Plain, Exec, Trap, Done, Exiting, Saved];
        let (mut position, mut is_frozen) = (rng.choice(positions), true);
        let (survivor, mut ms) = ([program(2, 1)], 0);
        let processes = if position == Some(Exec) || rng.bool() { &survivor[..] } else { &[] };
        while let Some(actions) = step(ms, position, processes) {
            is_frozen &= !actions.contains(&SignalBash(S::CONT));
            if actions.contains(&SignalBash(S::KILL)) {
                position = None;
            }
            ms += rng.u64(1..300);
            assert!(ms < 15_000, "seed {seed}");
        }
        assert!(position.is_none() || !is_frozen, "seed {seed}");
    }
}
