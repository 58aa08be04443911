//! Ports and pipes that the tests running alongside cannot interfere with.

use std::io::{PipeWriter, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};

use crate::eventually;

/// For a server that cannot pick a port itself. Until one listens there, it refuses connections.
///
/// A port that was merely free a moment ago could be given to anyone. This one is left in TIME_WAIT, so for a minute
/// the kernel hands it to nobody, while a server that names it can still bind it.
pub fn reserved_address() -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let mut client = TcpStream::connect(address).unwrap();
    // The side that closes first is the one that lingers.
    drop(listener.accept().unwrap());
    std::io::copy(&mut client, &mut std::io::sink()).unwrap();
    address
}

/// A pipe that nobody reads.
pub fn closed_pipe() -> PipeWriter {
    let (_, mut writer) = std::io::pipe().unwrap();
    // A process that another test is starting has a copy of the reading end, until it runs its program.
    eventually("the pipe to close", || writer.write(b".").err());
    writer
}
