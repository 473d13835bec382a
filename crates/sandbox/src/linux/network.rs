//! Where commands may connect. The supervisors and the proxy share it, so no lock in it is held while a call may block.

use std::{
    collections::HashMap,
    net::SocketAddr,
    sync::{Arc, Weak},
};

use parking_lot::{Mutex, RwLock};

use super::{
    addresses::{canonical, is_public, loopback},
    hosts::{Host, Hosts},
    listeners::{Endpoint, Listeners},
    refusal_log::RefusalLog,
    supervisor::Sockets,
};

pub struct Network {
    pub hosts: RwLock<Hosts>,
    pub listeners: Mutex<Listeners>,
    pub sockets: Sockets,
    pub proxy_address: SocketAddr,
    /// By its port, whose each connection to the proxy is. The proxy serves no other.
    proxy_clients: Mutex<HashMap<u16, Weak<RefusalLog>>>,
}

impl Network {
    pub fn new(hosts: Hosts, proxy_address: SocketAddr) -> Self {
        let (listeners, sockets) = (Mutex::default(), Sockets::default());
        Self { hosts: hosts.into(), listeners, sockets, proxy_address, proxy_clients: Mutex::default() }
    }

    /// Lets go of its descriptors, once no process is left.
    pub fn clear(&self) {
        *self.listeners.lock() = Listeners::default();
        self.proxy_clients.lock().clear();
    }

    /// This and `allows_resolved` take a canonical address.
    pub fn allows(&self, address: SocketAddr) -> bool {
        let is_granted = self.hosts.read().has_address(address);
        is_granted || self.listeners.lock().has(|endpoint| Endpoint::accepts(endpoint, address))
    }

    /// Whoever owns an allowed name decides what it resolves to.
    pub fn allows_resolved(&self, address: SocketAddr) -> bool {
        is_public(address.ip()) || self.allows(address)
    }

    pub fn allows_host(&self, host: &Host, port: u16) -> bool {
        match host {
            Host::Name(name) if name == "localhost" => loopback(port).into_iter().any(|address| self.allows(address)),
            Host::Name(name) => self.hosts.read().has_name(name, port),
            Host::Address(address) => self.allows(canonical(*address, port)),
        }
    }

    pub fn add_proxy_client(&self, port: u16, log: &Arc<RefusalLog>) {
        self.proxy_clients.lock().insert(port, Arc::downgrade(log));
    }

    pub fn take_proxy_client(&self, port: u16) -> Option<Arc<RefusalLog>> {
        self.proxy_clients.lock().remove(&port)?.upgrade()
    }
}
