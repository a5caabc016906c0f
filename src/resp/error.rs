//! An error reply, and the texts that many commands share.

use std::borrow::Cow;

pub type Result<T = ()> = std::result::Result<T, Error>;

/// The text of an error reply, starting with its code: `ERR`, `WRONGTYPE` and so on.
#[derive(Clone, Debug, PartialEq)]
pub struct Error(Cow<'static, [u8]>);

impl Error {
    pub const SYNTAX: Self = Self::new("ERR syntax error");
    pub const WRONG_TYPE: Self =
        Self::new("WRONGTYPE Operation against a key holding the wrong kind of value");
    pub const NO_SUCH_KEY: Self = Self::new("ERR no such key");
    pub const NOT_INTEGER: Self = Self::new("ERR value is not an integer or out of range");
    pub const NOT_POSITIVE: Self = Self::new("ERR value is out of range, must be positive");
    pub const NOT_FLOAT: Self = Self::new("ERR value is not a valid float");
    pub const OVERFLOW: Self = Self::new("ERR increment or decrement would overflow");
    pub const NOT_FINITE: Self = Self::new("ERR increment would produce NaN or Infinity");
    pub const NO_SUCH_DATABASE: Self = Self::new("ERR DB index is out of range");

    pub const fn new(text: &'static str) -> Self {
        Self(Cow::Borrowed(text.as_bytes()))
    }

    /// Joins fixed text with a user's bytes, which need not be UTF-8.
    #[cold]
    pub fn joined(parts: &[&[u8]]) -> Self {
        Self::on_one_line(parts.concat())
    }

    /// As in Redis, line breaks are dropped from the end, and others become spaces.
    fn on_one_line(mut text: Vec<u8>) -> Self {
        let is_break = |byte: &mut u8| matches!(byte, b'\r' | b'\n');
        while text.pop_if(is_break).is_some() {}
        for byte in &mut text {
            if is_break(byte) {
                *byte = b' ';
            }
        }
        Self(text.into())
    }

    #[cold]
    pub fn wrong_arity(command: &str) -> Self {
        format!("ERR wrong number of arguments for '{command}' command").into()
    }

    pub fn text(&self) -> &[u8] {
        &self.0
    }
}

impl From<String> for Error {
    #[cold]
    fn from(text: String) -> Self {
        Self::on_one_line(text.into())
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&String::from_utf8_lossy(&self.0))
    }
}
