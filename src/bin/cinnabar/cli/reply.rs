//! A RESP2 reply, and the two ways in which redis-cli prints it.

use std::io::{BufRead, Read};

use cinnabar::Quoted;

use super::Result;

const DEPTH_MAX: usize = 1000;
const CLOSED: &str = "Error: Server closed the connection";
const GARBLED: &str = "Error: the reply is not RESP2, which is all that this client speaks";

pub enum Reply {
    Status(String),
    Error(String),
    Integer(i64),
    Bulk(Vec<u8>),
    Nil,
    Array(Vec<Reply>),
}

impl Reply {
    pub fn read(input: &mut impl BufRead) -> Result<Self> {
        Self::read_nested(input, 0)
    }

    fn read_nested(input: &mut impl BufRead, depth: usize) -> Result<Self> {
        let mut line = Vec::new();
        input.read_until(b'\n', &mut line)?;
        let [kind, text @ .., b'\r', b'\n'] = &line[..] else { return Err(CLOSED.into()) };
        let text = String::from_utf8_lossy(text);
        Ok(match (kind, text.parse::<i64>()) {
            (b'+', _) => Self::Status(text.into()),
            (b'-', _) => Self::Error(text.into()),
            (b':', Ok(number)) => Self::Integer(number),
            (b'$' | b'*', Ok(-1)) => Self::Nil,
            (b'$', Ok(len @ 0..)) => {
                let mut bytes = Vec::new();
                input.take(len as u64).read_to_end(&mut bytes)?;
                input.read_exact(&mut [0; 2]).map_err(|_| CLOSED)?;
                Self::Bulk(bytes)
            }
            (b'*', Ok(_)) if depth == DEPTH_MAX => {
                return Err("Error: the reply is nested too deeply".into());
            }
            (b'*', Ok(len @ 0..)) => Self::Array(
                (0..len).map(|_| Self::read_nested(input, depth + 1)).collect::<Result<_>>()?,
            ),
            _ => return Err(GARBLED.into()),
        })
    }

    /// For programs: bare values, one to a line.
    pub fn raw(&self) -> Vec<u8> {
        match self {
            Self::Status(text) => text.clone().into(),
            Self::Error(text) => format!("{text}\n").into(),
            Self::Integer(number) => number.to_string().into(),
            Self::Bulk(bytes) => bytes.clone(),
            Self::Nil => Vec::new(),
            Self::Array(items) => items.iter().map(Self::raw).collect::<Vec<_>>().join(&b'\n'),
        }
    }

    /// For people. Every line but the first is indented.
    pub fn formatted(&self, indent: usize) -> String {
        match self {
            Self::Status(text) => text.clone(),
            Self::Error(text) => format!("(error) {text}"),
            Self::Integer(number) => format!("(integer) {number}"),
            Self::Bulk(bytes) => Quoted(bytes).to_string(),
            Self::Nil => "(nil)".into(),
            Self::Array(items) if items.is_empty() => "(empty array)".into(),
            Self::Array(items) => {
                let width = items.len().to_string().len();
                let numbered = |(number, item): (usize, &Self)| {
                    format!("{number:width$}) {}", item.formatted(indent + width + 2))
                };
                let lines: Vec<_> = (1..).zip(items).map(numbered).collect();
                lines.join(&format!("\n{:indent$}", ""))
            }
        }
    }
}
