//! A blocking client that takes commands as they are typed into redis-cli.

use std::{
    io::{self, BufReader, Write},
    net::{SocketAddr, TcpStream},
    time::Duration,
};

use super::Value;

pub struct Client(pub BufReader<TcpStream>);

impl Client {
    pub fn connect(address: SocketAddr) -> Self {
        Self::try_connect(address).unwrap()
    }

    pub fn try_connect(address: SocketAddr) -> io::Result<Self> {
        let stream = TcpStream::connect(address)?;
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(Duration::from_secs(60)))?;
        Ok(Self(BufReader::new(stream)))
    }

    pub fn write(&mut self, bytes: &[u8]) {
        self.0.get_mut().write_all(bytes).unwrap();
    }

    pub fn send(&mut self, line: &str) {
        self.write(&encode(&split(line)));
    }

    pub fn try_read(&mut self) -> io::Result<Value> {
        Value::read(&mut self.0)
    }

    #[track_caller]
    pub fn read(&mut self) -> Value {
        self.try_read().expect("the server should reply")
    }

    #[track_caller]
    pub fn call(&mut self, line: &str) -> Value {
        self.call_words(&split(line))
    }

    #[track_caller]
    pub fn call_words(&mut self, words: &[impl AsRef<[u8]>]) -> Value {
        self.write(&encode(words));
        self.read()
    }

    /// `reply` is written as [`Value`] shows it.
    #[track_caller]
    pub fn expect(&mut self, line: &str, reply: &str) {
        assert_eq!(self.call(line).to_string(), reply, "{line}");
    }

    /// One field of INFO.
    #[track_caller]
    pub fn info(&mut self, name: &str) -> String {
        let info = self.call("INFO everything").text();
        let value = info.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'));
        value.unwrap_or_else(|| panic!("INFO lacks {name}")).into()
    }

    /// Whether a save or a rewrite runs or waits to.
    pub fn has_background_jobs(&mut self) -> bool {
        let info = self.call("INFO persistence").text();
        info.contains("_in_progress:1") || info.contains("_scheduled:1")
    }

    pub fn wait_for_background_jobs(&mut self) {
        super::eventually("background jobs end", || !self.has_background_jobs());
    }

    /// Whether the server closes the connection with nothing more to say.
    pub fn is_closed(&mut self) -> bool {
        self.try_read().is_err_and(|error| error.kind() != io::ErrorKind::WouldBlock)
    }
}

pub fn encode(words: &[impl AsRef<[u8]>]) -> Vec<u8> {
    let mut request = format!("*{}\r\n", words.len()).into_bytes();
    for word in words.iter().map(AsRef::as_ref) {
        request.extend([format!("${}\r\n", word.len()).as_bytes(), word, b"\r\n"].concat());
    }
    request
}

#[path = "../../src/text/words.rs"]
mod words;

pub fn split(line: &str) -> Vec<Vec<u8>> {
    words::split_words(line.as_bytes()).unwrap_or_else(|error| panic!("{error} in {line}"))
}
