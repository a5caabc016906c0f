//! The cursor, options and reply of SCAN, HSCAN, SSCAN and ZSCAN.

use crate::{
    commands::prelude::*,
    text::{Glob, parse_unsigned},
};

pub struct Scan<'a> {
    pub count: usize,
    pub type_name: Option<&'a [u8]>,
    pub without_values: bool,
    pattern: Option<Glob<'a>>,
}

/// As with C's `strtoul`, spaces and a plus may lead.
pub fn cursor(args: &mut Args) -> Result<u64> {
    let signed = args.word()?.trim_ascii_start();
    let digits = signed.strip_prefix(b"+").unwrap_or(signed);
    parse_unsigned(digits).ok_or(Error::new("ERR invalid cursor"))
}

impl<'a> Scan<'a> {
    /// Reads the options after the cursor.
    pub fn parse(args: &mut Args<'a>) -> Result<Self> {
        let mut scan = Self { count: 10, type_name: None, without_values: false, pattern: None };
        let command = args.command().name;
        while let Some(option) = args.optional() {
            if option.is("COUNT") {
                scan.count = usize::try_from(args.integer()?)
                    .ok()
                    .filter(|count| *count > 0)
                    .ok_or(Error::SYNTAX)?;
            } else if option.is("MATCH") {
                scan.pattern =
                    Some(Glob::new(args.word()?)).filter(|pattern| !pattern.matches_everything());
            } else if option.is("TYPE") && command == "scan" {
                scan.type_name = Some(args.word()?);
            } else if !option.is("NOVALUES") {
                return Err(Error::SYNTAX);
            } else if command == "hscan" {
                scan.without_values = true;
            } else {
                return Err(Error::new("ERR NOVALUES option can only be used in HSCAN"));
            }
        }
        Ok(scan)
    }

    #[inline]
    pub fn matches(&self, name: &[u8]) -> bool {
        self.pattern.is_none_or(|pattern| pattern.matches(name))
    }
}

pub fn reply_page(reply: &mut Reply, cursor: u64, items: &[impl AsRef<[u8]>]) {
    reply.array(2);
    reply.bulk_integer(cursor);
    reply.bulks(items);
}
