//! A blocking connection to another server, for a command that must finish its exchange at once.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::{TcpStream, ToSocketAddrs},
    time::Duration,
};

const LINE_LEN_MAX: u64 = 4096;

pub struct Link {
    host: String,
    port: u16,
    stream: BufReader<TcpStream>,
}

impl Link {
    /// Goes on with `earlier` if it leads to the same place and is still open. No step of
    /// connecting, sending or receiving will wait longer than `timeout`.
    pub fn open(
        earlier: Option<Box<Self>>,
        (host, port): (&str, u16),
        timeout: Duration,
    ) -> io::Result<Box<Self>> {
        let link = match earlier.filter(|it| (&*it.host, it.port) == (host, port) && it.is_idle()) {
            Some(link) => link,
            None => {
                let connect = |address| TcpStream::connect_timeout(&address, timeout).ok();
                let stream = (host, port).to_socket_addrs()?.find_map(connect);
                let stream = BufReader::new(stream.ok_or(io::ErrorKind::NotConnected)?);
                Box::new(Self { host: host.into(), port, stream })
            }
        };
        let stream = link.stream.get_ref();
        stream.set_nodelay(true)?;
        stream.set_nonblocking(false)?;
        stream.set_read_timeout(Some(timeout))?;
        stream.set_write_timeout(Some(timeout))?;
        Ok(link)
    }

    fn is_idle(&self) -> bool {
        let stream = self.stream.get_ref();
        let outcome = stream.set_nonblocking(true).and_then(|()| stream.peek(&mut [0]));
        self.stream.buffer().is_empty()
            && outcome.is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock)
    }

    pub fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.stream.get_mut().write_all(bytes)
    }

    /// Without its line break.
    pub fn receive_line(&mut self) -> io::Result<Vec<u8>> {
        let mut line = Vec::new();
        self.stream.by_ref().take(LINE_LEN_MAX).read_until(b'\n', &mut line)?;
        Ok(line.strip_suffix(b"\r\n").ok_or(io::ErrorKind::UnexpectedEof)?.into())
    }
}
