//! What the keeper's child needs in order to confine itself, and its answer. `keeper/confine.rs` in `exec` is the other side.
//!
//! One message waits on a socket before the keeper starts: the capabilities to keep, the flags of the filter and the filter, with
//! the ruleset attached. The child sends back the filter's listener.

use std::{
    io::{self, IoSlice, IoSliceMut},
    mem::MaybeUninit,
    os::fd::{AsFd, OwnedFd},
    path::Path,
    sync::Arc,
};

use natives_base::{Error, Result};
use rustix::net::{
    AddressFamily, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage,
    SendFlags, SocketFlags, SocketType, recvmsg, sendmsg, socketpair,
};

use super::{
    Confinement, Resources, Sandbox,
    files::Files,
    filter::{FILTER, FILTER_FLAGS},
    rules,
    supervisor::Supervisor,
};

/// `CAP_DAC_OVERRIDE` and `CAP_FOWNER`. Neither gets past Landlock.
const IGNORE_OWNERS: u32 = 1 << 1 | 1 << 3;

pub struct Handover {
    host_end: OwnedFd,
    keeper_end: OwnedFd,
    confinement: Arc<Confinement>,
}

impl Handover {
    pub(super) fn new(
        sandbox: Arc<Sandbox>,
        files: Arc<Files>,
        resources: Resources,
        scratch: Option<&Path>,
        terminal: Option<&Path>,
    ) -> Result<Self> {
        let failed = |cause| Error::io("set up the sandbox", cause);
        let (ruleset, basis) = rules::build(&files, scratch, terminal).map_err(failed)?;
        let capabilities = if files.has_foreign_folder() { IGNORE_OWNERS } else { 0 };
        let (host_end, keeper_end) = send(&ruleset, capabilities).map_err(failed)?;
        Ok(Self { host_end, keeper_end, confinement: Confinement::new(sandbox, files, resources, basis) })
    }

    /// The keeper's standard error.
    pub fn socket(&self) -> io::Result<OwnedFd> {
        self.keeper_end.try_clone()
    }

    /// The folder that the last keeper removes.
    pub fn temporary_folder(&self) -> &Path {
        self.confinement.sandbox.temporary_folder()
    }

    /// Once the keeper has reported the start of `program`. After an error, the tree has to be killed.
    pub fn supervise(self, keeper: u32, program: u32) -> io::Result<Arc<Confinement>> {
        let Self { host_end, confinement, .. } = self;
        confinement.started(keeper, program);
        let (files, network) = (confinement.files.clone(), confinement.sandbox.network.clone());
        let supervisor = Supervisor::new(receive(&host_end)?, files, network, confinement.log.clone());
        let supervised = confinement.clone();
        std::thread::Builder::new().name("agent-sandbox".into()).spawn(move || {
            supervisor.run();
            supervised.release();
        })?;
        Ok(confinement)
    }
}

fn send(ruleset: &OwnedFd, capabilities: u32) -> io::Result<(OwnedFd, OwnedFd)> {
    let (host_end, keeper_end) = socketpair(AddressFamily::UNIX, SocketType::SEQPACKET, SocketFlags::CLOEXEC, None)?;
    let (mut space, attached) = ([MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))], [ruleset.as_fd()]);
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(&attached));
    let header = [capabilities, FILTER_FLAGS as u32].map(u32::to_ne_bytes);
    sendmsg(
        &host_end,
        &[IoSlice::new(header.as_flattened()), IoSlice::new(&FILTER)],
        &mut control,
        SendFlags::DONTWAIT,
    )?;
    Ok((host_end, keeper_end))
}

fn receive(host_end: &OwnedFd) -> io::Result<OwnedFd> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    recvmsg(host_end, &mut [IoSliceMut::new(&mut [0])], &mut control, RecvFlags::DONTWAIT | RecvFlags::CMSG_CLOEXEC)?;
    let listener = control.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
        _ => None,
    });
    // The kernel drops a descriptor for which there is no room.
    listener.ok_or_else(|| rustix::io::Errno::MFILE.into())
}
