//! What the program is when it is called `redis-cli`: enough of a client for health checks and
//! seed scripts. It sends the command in its arguments, or those on standard input.

mod options;
mod reply;

use std::{
    error::Error,
    io::{self, BufRead, BufReader, Read, Write},
    net::TcpStream,
    os::unix::net::UnixStream,
    process::ExitCode,
};

use options::Options;
use reply::Reply;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

pub fn main() -> ExitCode {
    match options::read().and_then(run) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn run(options: Options) -> Result {
    let mut session = Session::open(&options)?;
    if !options.command.is_empty() {
        return session.run(&options.command);
    }
    for (number, line) in (1..).zip(io::stdin().lock().split(b'\n')) {
        let words =
            cinnabar::split_words(&line?).map_err(|error| format!("line {number}: {error}"))?;
        if !words.is_empty() {
            session.run(&words)?;
        }
    }
    Ok(())
}

trait Stream: Read + Write {}
impl<T: Read + Write> Stream for T {}

struct Session<'a> {
    options: &'a Options,
    stream: BufReader<Box<dyn Stream>>,
}

impl<'a> Session<'a> {
    fn open(options: &'a Options) -> Result<Self> {
        let Options { host, port, .. } = options;
        let refusal = |place, error| format!("Could not connect to Redis at {place}: {error}");
        let stream: Box<dyn Stream> = match &options.socket {
            Some(path) => {
                Box::new(UnixStream::connect(path).map_err(|error| refusal(path.clone(), error))?)
            }
            None => Box::new(
                TcpStream::connect((&host[..], *port))
                    .map_err(|error| refusal(format!("{host}:{port}"), error))?,
            ),
        };
        let mut session = Self { options, stream: BufReader::new(stream) };
        if let Some(password) = &options.password {
            session.prepare("AUTH", options.user.iter().chain([password]).cloned())?;
        }
        if options.db != 0 {
            session.prepare("SELECT", [options.db.to_string().into()])?;
        }
        Ok(session)
    }

    /// A failure ends the session, since commands would run as another user or on other data.
    fn prepare(&mut self, name: &str, args: impl IntoIterator<Item = Vec<u8>>) -> Result {
        self.send(&[name.into()].into_iter().chain(args).collect::<Vec<_>>())?;
        match Reply::read(&mut self.stream)? {
            Reply::Error(text) => Err(format!("{name} failed: {text}").into()),
            _ => Ok(()),
        }
    }

    fn run(&mut self, words: &[Vec<u8>]) -> Result {
        let is_any = |names: &[&str]| {
            names.iter().any(|name| words[0].eq_ignore_ascii_case(name.as_bytes()))
        };
        self.send(words)?;
        if is_any(&["SHUTDOWN"]) && self.stream.fill_buf()?.is_empty() {
            return Ok(());
        }
        loop {
            let reply = Reply::read(&mut self.stream)?;
            let output = match &reply {
                Reply::Error(text) if self.options.stops_at_error => return Err(text[..].into()),
                Reply::Bulk(text) if is_any(&["INFO"]) => text.clone(),
                _ if self.options.is_raw => [reply.raw(), b"\n".into()].concat(),
                _ => (reply.formatted(0) + "\n").into(),
            };
            io::stdout().write_all(&output)?;
            let goes_on = is_any(&["SUBSCRIBE", "PSUBSCRIBE", "SSUBSCRIBE", "MONITOR"]);
            if !goes_on || matches!(reply, Reply::Error(_)) {
                return Ok(());
            }
        }
    }

    fn send(&mut self, words: &[Vec<u8>]) -> io::Result<()> {
        let mut request = format!("*{}\r\n", words.len()).into_bytes();
        for word in words {
            write!(request, "${}\r\n", word.len())?;
            request.extend(word.iter().chain(b"\r\n"));
        }
        self.stream.get_mut().write_all(&request)
    }
}
