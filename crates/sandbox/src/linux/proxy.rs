//! An HTTP proxy on loopback, through which commands reach hosts by name. It resolves a name once, and only if it is allowed.

mod request;

use std::{
    io,
    net::{Ipv4Addr, SocketAddr, ToSocketAddrs},
    sync::Arc,
    time::Duration,
};

use natives_base::task::{off_worker, runtime};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, copy_bidirectional_with_sizes},
    net::{TcpListener, TcpSocket, TcpStream},
    sync::Semaphore,
    task::JoinSet,
    time::{sleep, timeout},
};
use tokio_util::sync::{CancellationToken, DropGuard};

pub use self::request::{ProxyRequest, parse_request};
use super::{
    addresses::{canonical, loopback},
    hosts::{Host, Hosts, address_refusal, connect_refusal},
    network::Network,
    refusal_log::RefusalLog,
};
use crate::{Grant, Refusal};

/// More wait until one ends.
const MAX_CONNECTIONS: usize = 256;
const BUFFER_BYTES: usize = 32 << 10;
const HEAD_TIMEOUT: Duration = Duration::from_secs(10);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// How long an address has to itself before the next is tried beside it.
const HEAD_START: Duration = Duration::from_millis(250);
const MAX_ADDRESSES: usize = 4;
const LINGER: Duration = Duration::from_secs(1);
/// Each holds a thread, and cannot be stopped.
const MAX_LOOKUPS: usize = 8;

/// Dropping it ends the proxy and all its connections.
pub struct Proxy {
    _end: DropGuard,
    network: Arc<Network>,
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.network.clear();
    }
}

enum Failure {
    BadRequest(&'static str),
    Refused(Refusal),
    Unreachable(io::Error),
}

impl Proxy {
    pub fn start(hosts: Hosts) -> io::Result<(Self, Arc<Network>)> {
        let _inside = runtime().map_err(io::Error::other)?.enter();
        let socket = TcpSocket::new_v4()?;
        socket.bind((Ipv4Addr::LOCALHOST, 0).into())?;
        let listener = socket.listen(1024)?;
        let (network, end) = (Arc::new(Network::new(hosts, listener.local_addr()?)), CancellationToken::new());
        tokio::spawn(end.clone().run_until_cancelled_owned(accept_all(listener, network.clone())));
        Ok((Self { _end: end.drop_guard(), network: network.clone() }, network))
    }
}

async fn accept_all(listener: TcpListener, network: Arc<Network>) {
    let (mut connections, lookups) = (JoinSet::new(), Arc::new(Semaphore::new(MAX_LOOKUPS)));
    loop {
        tokio::select! {
            Some(_) = connections.join_next() => {}
            accepted = listener.accept(), if connections.len() < MAX_CONNECTIONS => match accepted {
                Ok((client, peer)) => drop(connections.spawn(serve(client, peer, network.clone(), lookups.clone()))),
                // As when the host has no descriptor left.
                Err(_) => sleep(Duration::from_millis(100)).await,
            },
        }
    }
}

async fn serve(
    mut client: TcpStream,
    peer: SocketAddr,
    network: Arc<Network>,
    lookups: Arc<Semaphore>,
) -> io::Result<()> {
    let mut bytes = Vec::new();
    let request = timeout(HEAD_TIMEOUT, read_head(&mut client, &mut bytes)).await;
    // By now the supervisor has noted the port, as it does so before it lets the command go on.
    let log = network.take_proxy_client(peer.port()).ok_or(io::ErrorKind::PermissionDenied)?;
    let request = match request?? {
        Ok(request) => request,
        Err(problem) => return reject(client, Failure::BadRequest(problem), &log).await,
    };
    let mut server = match reach(&request.host, request.port, &network, lookups).await {
        Ok(server) => server,
        Err(failure) => return reject(client, failure, &log).await,
    };
    client.set_nodelay(true).and_then(|()| server.set_nodelay(true))?;
    match request.head {
        Some(head) => server.write_all(&head).await?,
        None => client.write_all(b"HTTP/1.1 200 Connection established\r\n\r\n").await?,
    }
    server.write_all(&bytes[request.length..]).await?;
    drop(bytes);
    copy_bidirectional_with_sizes(&mut client, &mut server, BUFFER_BYTES, BUFFER_BYTES).await.map(drop)
}

async fn read_head(client: &mut TcpStream, bytes: &mut Vec<u8>) -> io::Result<Result<ProxyRequest, &'static str>> {
    loop {
        bytes.reserve(4096);
        if client.read_buf(bytes).await? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        if let Some(parsed) = parse_request(bytes).transpose() {
            return Ok(parsed);
        }
        // A head that comes byte by byte is not parsed again for each.
        sleep(Duration::from_millis(1 + bytes.len() as u64 / 1024)).await;
    }
}

async fn reach(host: &Host, port: u16, network: &Network, lookups: Arc<Semaphore>) -> Result<TcpStream, Failure> {
    let (mut addresses, is_resolved) = match host {
        Host::Address(address) => (vec![canonical(*address, port)], false),
        Host::Name(name) if name == "localhost" => (loopback(port).into(), false),
        Host::Name(name) if network.allows_host(host, port) => {
            (resolve(name, port, lookups).await.map_err(Failure::Unreachable)?, true)
        }
        Host::Name(name) => {
            let grant = Grant { hosts: vec![name.clone()], ..Grant::default() };
            return Err(Failure::Refused(connect_refusal(format!("{name}:{port}"), Some(grant))));
        }
    };
    let first = *addresses.first().ok_or(Failure::Unreachable(io::ErrorKind::NotFound.into()))?;
    addresses.retain(|address| if is_resolved { network.allows_resolved(*address) } else { network.allows(*address) });
    if addresses.is_empty() {
        return Err(Failure::Refused(address_refusal(first)));
    }
    let connected = timeout(CONNECT_TIMEOUT, connect_to_any(addresses)).await;
    connected.unwrap_or_else(|elapsed| Err(elapsed.into())).map_err(Failure::Unreachable)
}

async fn resolve(name: &str, port: u16, lookups: Arc<Semaphore>) -> io::Result<Vec<SocketAddr>> {
    let (name, turn) = (name.to_owned(), timeout(CONNECT_TIMEOUT, lookups.acquire_owned()).await?);
    let look_up = move || {
        let _turn = turn;
        Ok((name, port).to_socket_addrs()?.map(|address| canonical(address.ip(), port)).collect())
    };
    off_worker(look_up).await.map_err(io::Error::other)?
}

/// Both families get a try, as a network often has a route for one that leads nowhere.
async fn connect_to_any(mut addresses: Vec<SocketAddr>) -> io::Result<TcpStream> {
    if let Some(other) = addresses.iter().position(|address| address.is_ipv4() != addresses[0].is_ipv4()) {
        addresses.swap(1, other);
    }
    let (mut waiting, mut tries) = (addresses.into_iter().take(MAX_ADDRESSES), JoinSet::new());
    let mut failure = io::ErrorKind::NotFound.into();
    loop {
        if let Some(address) = waiting.next() {
            tries.spawn(TcpStream::connect(address));
        }
        match timeout(HEAD_START, tries.join_next()).await {
            Ok(Some(Ok(Ok(stream)))) => return Ok(stream),
            Ok(Some(Ok(Err(cause)))) => failure = cause,
            Ok(None) => return Err(failure),
            _ => {}
        }
    }
}

async fn reject(mut client: TcpStream, failure: Failure, log: &RefusalLog) -> io::Result<()> {
    let (status, text) = match failure {
        Failure::BadRequest(problem) => {
            ("400 Bad Request", format!("The sandbox's proxy cannot take the request: {problem}"))
        }
        Failure::Unreachable(cause) => {
            ("502 Bad Gateway", format!("The sandbox's proxy cannot reach the host: {cause}"))
        }
        Failure::Refused(refusal) => {
            let text = format!("The sandbox does not allow a connection to {}", refusal.target);
            log.add(refusal);
            ("403 Forbidden by the sandbox", text)
        }
    };
    let headers = format!("Content-Type: text/plain\r\nContent-Length: {}\r\nConnection: close", text.len() + 1);
    client.write_all(format!("HTTP/1.1 {status}\r\n{headers}\r\n\r\n{text}\n").as_bytes()).await?;
    client.shutdown().await?;
    // Closing with a body unread would reset the connection, and the answer could be lost.
    timeout(LINGER, tokio::io::copy(&mut client, &mut tokio::io::sink())).await?.map(drop)
}
