//! A server inside a test, whose half-hour expiry passes at once: `cargo run --example embedded`.
//!
//! Any Redis client will do in place of the bare socket.

use std::{
    error::Error,
    io::{BufRead, BufReader, Write},
    net::TcpStream,
};

use cinnabar::{Config, Server};

fn main() -> Result<(), Box<dyn Error>> {
    let flags = ["--port auto", "--bind 127.0.0.1", "--enable-debug-command yes"];
    let server = Server::start(Config::from_args(flags)?)?;

    let mut socket = TcpStream::connect(server.address().ok_or("TCP is off")?)?;
    let mut replies = BufReader::new(socket.try_clone()?).lines();
    for (command, expected) in [
        ("DEBUG CLOCK FREEZE", "+OK"),
        ("SET session ann EX 1800", "+OK"),
        ("DEBUG CLOCK ADVANCE 1799000", "+OK"),
        ("TTL session", ":1"),
        ("DEBUG CLOCK ADVANCE 1001", "+OK"),
        ("EXISTS session", ":0"),
    ] {
        socket.write_all(format!("{command}\r\n").as_bytes())?;
        let reply = replies.next().ok_or("the server has gone")??;
        println!("{command:30}{reply}");
        assert_eq!(reply, expected);
    }
    // Dropping `server` stops it.
    Ok(())
}
