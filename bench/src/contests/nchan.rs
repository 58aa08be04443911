//! nginx with Nchan, serving one channel as an event stream.

use std::io::{Read, Write};
use std::net::TcpStream;

use fairway_tests::Sandbox;

use crate::Result;
use crate::machine::peer;
use crate::process::{Server, free_port, until};

const CONFIG: &str = "
load_module /usr/lib/nginx/modules/ngx_nchan_module.so;
daemon off;
pid nginx.pid;
error_log stderr;
worker_processes auto;
events { worker_connections 12000; }
http {
    access_log off;
    client_body_temp_path scratch;
    proxy_temp_path scratch;
    fastcgi_temp_path scratch;
    uwsgi_temp_path scratch;
    scgi_temp_path scratch;
    server {
        listen ADDRESS backlog=4096;
        location = /publish { nchan_publisher; nchan_channel_id bench; nchan_message_buffer_length 1000; }
        location = /events { nchan_subscriber; nchan_channel_id bench; nchan_subscriber_first_message oldest; }
    }
}
";

pub struct Nchan {
    address: String,
    _server: Server,
    _sandbox: Sandbox,
}

impl Nchan {
    pub fn start() -> Result<Self> {
        let (sandbox, address) = (Sandbox::empty(), format!("127.0.0.1:{}", free_port()?));
        let config = sandbox.write("nginx.conf", CONFIG.replace("ADDRESS", &address));
        let mut command = sandbox.program(peer("nginx")?);
        let server = Server::start(command.arg("-p").arg(&sandbox.root).arg("-c").arg(config))?;
        until("nginx", || Ok(TcpStream::connect(&address).ok()))?;
        Ok(Self { address, _server: server, _sandbox: sandbox })
    }

    pub fn events_url(&self) -> String {
        format!("http://{}/events", self.address)
    }

    /// Sends every request in one write, which is as near to "at once" as its API comes.
    pub fn publish(&self, message: &str, count: usize) -> Result<()> {
        let request = |connection: &str| {
            let headers = format!("Host: bench\r\nConnection: {connection}\r\nContent-Length: {}", message.len());
            format!("POST /publish HTTP/1.1\r\n{headers}\r\n\r\n{message}")
        };
        let mut stream = TcpStream::connect(&self.address)?;
        stream.write_all((request("keep-alive").repeat(count - 1) + &request("close")).as_bytes())?;
        Ok(stream.read_to_end(&mut Vec::new()).map(drop)?)
    }
}
