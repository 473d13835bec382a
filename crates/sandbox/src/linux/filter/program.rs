//! Turns a table of calls into classic BPF. `seccompiler` cannot: it has one action for a whole filter, and none that notifies.

use libc::{BPF_ABS, BPF_ALU, BPF_AND, BPF_JEQ, BPF_JGT, BPF_JMP, BPF_LD, BPF_RET, BPF_W, sock_filter};

#[cfg(target_arch = "x86_64")]
const ARCHITECTURE: u32 = 0xc000_003e;
#[cfg(target_arch = "aarch64")]
const ARCHITECTURE: u32 = 0xc000_00b7;

/// Offsets in `seccomp_data`.
const NUMBER_AT: u32 = 0;
const ARCHITECTURE_AT: u32 = 4;
const ARGUMENTS_AT: u32 = 16;

pub const ALLOW_ALL: sock_filter = answer(libc::SECCOMP_RET_ALLOW);

/// A test of an argument's lower half, which is all that the kernel takes of an `int`.
#[derive(Clone, Copy)]
pub struct Condition {
    argument: u32,
    mask: u32,
    value: u32,
}

pub const fn masked(argument: u32, mask: i32, value: i32) -> Condition {
    Condition { argument, mask: mask as u32, value: value as u32 }
}

pub const fn equals(argument: u32, value: i32) -> Condition {
    masked(argument, -1, value)
}

pub const fn has(argument: u32, flag: i32) -> Condition {
    masked(argument, flag, flag)
}

/// The action, if all the conditions hold.
pub type Case = (Vec<Condition>, u32);

pub struct Program(Vec<sock_filter>);

impl Program {
    /// Calls of another architecture, and those with a number above `last_known`, get `unknown`.
    pub fn new(last_known: u32, unknown: u32) -> Self {
        Self(vec![
            load(ARCHITECTURE_AT),
            jump(BPF_JEQ, ARCHITECTURE, 1, 0),
            answer(unknown),
            load(NUMBER_AT),
            jump(BPF_JGT, last_known, 0, 1),
            answer(unknown),
        ])
    }

    pub fn always(&mut self, calls: &[libc::c_long], action: u32) {
        calls.iter().for_each(|call| self.choose(*call, &[], action));
    }

    /// The first case that holds decides.
    pub fn choose(&mut self, call: libc::c_long, cases: &[Case], otherwise: u32) {
        let mut body = Vec::new();
        for (conditions, action) in cases {
            let mut case = vec![answer(*action)];
            for Condition { argument, mask, value } in conditions.iter().rev() {
                let masking = (*mask != u32::MAX).then(|| instruction(BPF_ALU | BPF_AND, *mask));
                let test = jump(BPF_JEQ, *value, 0, case.len());
                case.splice(..0, [load(ARGUMENTS_AT + 8 * argument)].into_iter().chain(masking).chain([test]));
            }
            body.extend(case);
        }
        body.push(answer(otherwise));
        self.0.push(jump(BPF_JEQ, call as u32, 0, body.len()));
        self.0.extend(body);
    }

    /// Every other call is allowed.
    pub fn into_bytes(self) -> Vec<u8> {
        let bytes = |sock_filter { code, jt, jf, k }| [&code.to_ne_bytes()[..], &[jt, jf], &k.to_ne_bytes()].concat();
        self.0.into_iter().chain([ALLOW_ALL]).flat_map(bytes).collect()
    }
}

const fn instruction(code: u32, k: u32) -> sock_filter {
    sock_filter { code: code as u16, jt: 0, jf: 0, k }
}

const fn answer(action: u32) -> sock_filter {
    instruction(BPF_RET, action)
}

fn load(offset: u32) -> sock_filter {
    instruction(BPF_LD | BPF_W | BPF_ABS, offset)
}

fn jump(test: u32, value: u32, if_true: u8, if_false: usize) -> sock_filter {
    let jf = if_false.try_into().expect("the cases of one call are few");
    sock_filter { jt: if_true, jf, ..instruction(BPF_JMP | test, value) }
}
