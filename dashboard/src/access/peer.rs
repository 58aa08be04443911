//! Which user of this machine is at the other end of a connection.

use std::net::SocketAddr;

/// The two ends of a connection. The server puts them in each request.
#[derive(Clone, Copy)]
pub struct Peer {
    pub server: SocketAddr,
    pub client: SocketAddr,
}

impl Peer {
    /// Root could read the database anyway. A client that the kernel does not know has left, or is no local user.
    pub fn is_another_user(self) -> bool {
        let own = rustix::process::geteuid().as_raw();
        owner_of(self.client, self.server).is_some_and(|user| user != own && user != 0)
    }

    /// Whether this system says who owns a socket, as tried on the server's own.
    pub fn can_be_told(server: SocketAddr) -> bool {
        owner_of(server, SocketAddr::new(server.ip(), 0)).is_some()
    }
}

/// Asks the kernel for the one TCP socket with these ends, as in sock_diag(7). `/proc/net/tcp` would list them all.
#[cfg(target_os = "linux")]
fn owner_of(local: SocketAddr, remote: SocketAddr) -> Option<u32> {
    use std::io::Read;
    use std::net::IpAddr;

    use socket2::{Domain, Socket, Type};

    const AF_NETLINK: i32 = 16;
    const NETLINK_SOCK_DIAG: i32 = 4;
    const SOCK_DIAG_BY_FAMILY: [u8; 2] = 20_u16.to_ne_bytes();
    const NLM_F_REQUEST: [u8; 2] = 1_u16.to_ne_bytes();
    const IPPROTO_TCP: u8 = 6;
    const LOOPBACK_INTERFACE: [u8; 4] = 1_u32.to_ne_bytes();
    const ANY_STATE: [u8; 4] = [0xff; 4];
    const ANY_COOKIE: [u8; 8] = [0xff; 8];
    const REQUEST_BYTES: u32 = 72;
    const UID_AT: usize = 80;

    let padded = |address: SocketAddr| match address.ip() {
        IpAddr::V4(ip) => [&ip.octets()[..], &[0; 12]].concat(),
        IpAddr::V6(ip) => ip.octets().into(),
    };
    let family = i32::from(Domain::for_address(local)) as u8;
    let header = [&REQUEST_BYTES.to_ne_bytes()[..], &SOCK_DIAG_BY_FAMILY, &NLM_F_REQUEST, &[0; 8]].concat();
    let ends =
        [&local.port().to_be_bytes()[..], &remote.port().to_be_bytes(), &padded(local), &padded(remote)].concat();
    let request = [&header[..], &[family, IPPROTO_TCP, 0, 0], &ANY_STATE, &ends, &LOOPBACK_INTERFACE, &ANY_COOKIE];

    // The answer is there when `send` returns.
    let mut kernel = Socket::new(AF_NETLINK.into(), Type::DGRAM.nonblocking(), Some(NETLINK_SOCK_DIAG.into())).ok()?;
    kernel.send(&request.concat()).ok()?;
    let mut answer = [0; 256];
    let length = kernel.read(&mut answer).ok()?;
    let uid = answer[..length].get(UID_AT..UID_AT + 4).filter(|_| answer[4..6] == SOCK_DIAG_BY_FAMILY)?;
    Some(u32::from_ne_bytes(uid.try_into().ok()?))
}

#[cfg(not(target_os = "linux"))]
fn owner_of(_local: SocketAddr, _remote: SocketAddr) -> Option<u32> {
    None
}
