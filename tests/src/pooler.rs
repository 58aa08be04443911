//! A real PgBouncer in front of a Postgres server.

use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Stdio};

use crate::{eventually, require, reserved_address, server_address};

/// Stops when it is dropped.
pub struct Pooler {
    /// Leads to the same database, through the pooler.
    pub url: String,
    process: Child,
    _folder: tempfile::TempDir,
}

impl Pooler {
    /// `settings` are lines of its config, such as `pool_mode = transaction`. The rest keep their defaults.
    pub fn before(url: &str, settings: &str) -> Option<Self> {
        let (program, folder, address) = (require("pgbouncer")?, tempfile::tempdir().unwrap(), reserved_address());
        let (host, port) = server_address(url).split_once(':').unwrap();
        let (user, password) = url.split_once("://").unwrap().1.rsplit_once('@').unwrap().0.split_once(':').unwrap();
        let config = format!(
            "[databases]\n* = host={host} port={port}\n[pgbouncer]\nlisten_addr = {}\nlisten_port = {}\n\
             unix_socket_dir =\nauth_file = users\n{settings}\n",
            address.ip(),
            address.port()
        );
        for (name, text) in [("pgbouncer.ini", config), ("users", format!("\"{user}\" \"{password}\"\n"))] {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        let mut command = Command::new(program);
        // It refuses to run as root.
        if rustix::process::geteuid().is_root() {
            std::fs::set_permissions(folder.path(), PermissionsExt::from_mode(0o755)).unwrap();
            command.args(["--user", "nobody"]);
        }
        command.arg("pgbouncer.ini").current_dir(folder.path()).stdin(Stdio::null()).stderr(Stdio::null());
        let url = url.replace(server_address(url), &address.to_string());
        let pooler = Self { url, process: command.spawn().unwrap(), _folder: folder };
        eventually("PgBouncer to listen", || TcpStream::connect(address).ok());
        Some(pooler)
    }
}

impl Drop for Pooler {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
