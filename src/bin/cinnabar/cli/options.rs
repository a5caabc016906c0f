//! The client's flags, which are a few of redis-cli's.

use std::{
    env,
    ffi::OsString,
    io::{self, IsTerminal, Read},
    os::unix::ffi::OsStringExt,
};

use clap::{Arg, ArgAction, Command, value_parser};
use percent_encoding::percent_decode_str;

use super::Result;

pub struct Options {
    pub host: String,
    pub port: u16,
    pub socket: Option<String>,
    pub user: Option<Vec<u8>>,
    pub password: Option<Vec<u8>>,
    pub db: u32,
    pub is_raw: bool,
    pub stops_at_error: bool,
    pub command: Vec<Vec<u8>>,
}

fn flags() -> Command {
    let value = |name: &'static str, letter: char| Arg::new(name).short(letter);
    let bytes = |name| Arg::new(name).value_parser(value_parser!(OsString));
    let switch = |name| Arg::new(name).action(ArgAction::SetTrue);
    Command::new("redis-cli")
        .version(concat!("(Cinnabar) ", env!("CARGO_PKG_VERSION")))
        .about("Sends a command, or each line of standard input, and prints the replies.")
        .disable_help_flag(true)
        .disable_version_flag(true)
        .args_override_self(true)
        .args([
            value("host", 'h').default_value("127.0.0.1"),
            value("port", 'p').default_value("6379").value_parser(value_parser!(u16)),
            value("socket", 's').help("A Unix socket, in place of host and port"),
            bytes("user").long("user"),
            bytes("password")
                .short('a')
                .long("pass")
                .allow_hyphen_values(true)
                .help("Or set REDISCLI_AUTH"),
            value("db", 'n').default_value("0").value_parser(value_parser!(u32)),
            value("url", 'u').help("redis://[[user:]password@]host[:port][/db]"),
            switch("raw").long("raw").help("Print bare values, as when not on a terminal"),
            switch("no-raw").long("no-raw").overrides_with("raw").help("Print as on a terminal"),
            switch("stop").short('e').help("Stop with status 1 when a reply is an error"),
            switch("input").short('x').requires("command").help("Add standard input as a word"),
            switch("no-auth-warning").long("no-auth-warning").hide(true),
            Arg::new("help").long("help").action(ArgAction::Help),
            Arg::new("version").short('v').long("version").action(ArgAction::Version),
            bytes("command").num_args(1..).trailing_var_arg(true),
        ])
}

pub fn read() -> Result<Options> {
    let mut flags = flags().get_matches();
    let mut options = Options {
        host: flags.remove_one("host").unwrap_or_default(),
        port: flags.remove_one("port").unwrap_or_default(),
        socket: flags.remove_one("socket"),
        user: flags.remove_one("user").map(OsString::into_vec),
        password: (flags.remove_one("password").or_else(|| env::var_os("REDISCLI_AUTH")))
            .map(OsString::into_vec),
        db: flags.remove_one("db").unwrap_or_default(),
        is_raw: flags.get_flag("raw") || !(flags.get_flag("no-raw") || io::stdout().is_terminal()),
        stops_at_error: flags.get_flag("stop"),
        command: flags
            .remove_many("command")
            .into_iter()
            .flatten()
            .map(OsString::into_vec)
            .collect(),
    };
    if let Some(url) = flags.get_one::<String>("url") {
        options.take_url(url).ok_or("The URL is not redis://[[user:]password@]host[:port][/db]")?;
    }
    // `-a "$PASSWORD"` serves a server without a password too.
    options.password.take_if(|password| password.is_empty() && options.user.is_none());
    if flags.get_flag("input") {
        io::stdin().read_to_end(options.command.push_mut(Vec::new()))?;
    }
    Ok(options)
}

impl Options {
    fn take_url(&mut self, url: &str) -> Option<()> {
        let mut rest = url.strip_prefix("redis://")?;
        if let Some((credentials, place)) = rest.rsplit_once('@') {
            let (user, password) = credentials.split_once(':').unwrap_or(("", credentials));
            if !user.is_empty() {
                self.user = Some(percent_decode_str(user).collect());
            }
            self.password = Some(percent_decode_str(password).collect());
            rest = place;
        }
        let (mut host, db) = rest.split_once('/').unwrap_or((rest, ""));
        if !db.is_empty() {
            self.db = db.parse().ok()?;
        }
        if let Some((name, port)) = host.rsplit_once(':').filter(|_| !host.ends_with(']')) {
            (host, self.port) = (name, port.parse().ok()?);
        }
        if !host.is_empty() {
            self.host = host.trim_matches(['[', ']']).into();
        }
        Some(())
    }
}
