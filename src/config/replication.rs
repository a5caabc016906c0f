//! The value of `replicaof`.

use super::syntax::{Integer, Syntax, words};

#[derive(Clone, Debug)]
pub struct Address {
    pub host: String,
    pub port: u16,
}

impl PartialEq for Address {
    fn eq(&self, other: &Self) -> bool {
        self.host.eq_ignore_ascii_case(&other.host) && self.port == other.port
    }
}

impl std::fmt::Display for Address {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}:{}", self.host.escape_debug(), self.port)
    }
}

pub(super) struct AddressSyntax;

impl Syntax<Option<Address>> for AddressSyntax {
    const TAKES_SEVERAL_WORDS: bool = true;

    fn assign(&self, value: &mut Option<Address>, text: &[u8]) -> Result<(), String> {
        *value = match words(text)[..] {
            [] => None,
            [no, one] if no.eq_ignore_ascii_case(b"no") && one.eq_ignore_ascii_case(b"one") => None,
            [host, port_text] => {
                let mut port = 0;
                Integer(0, u16::MAX.into()).assign(&mut port, port_text)?;
                Some(Address { host: String::from_utf8_lossy(host).into(), port })
            }
            _ => return Err("takes a host and a port, or `no one`".into()),
        };
        Ok(())
    }

    fn show(&self, value: &Option<Address>) -> Vec<u8> {
        value.as_ref().map(|it| format!("{} {}", it.host, it.port).into()).unwrap_or_default()
    }
}
