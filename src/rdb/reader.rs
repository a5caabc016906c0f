//! Reads a whole file, a record at a time.

use std::io::BufRead;

use super::{
    Checksum, Error, HEADER_LEN, KeyInfo, Limits, Loaded, Version,
    error::{Fault, Result},
    format::opcode,
    module,
    source::Source,
    value::Decoder,
};
use crate::text::parse_unsigned;

const FIRST_WITH_CHECKSUM: Version = Version(5);

pub enum Record<'a> {
    Aux {
        name: &'a [u8],
        value: &'a [u8],
    },
    /// The source code of a library of functions.
    Function(&'a [u8]),
    /// The database of the keys that follow.
    Select(u64),
    /// How many keys the selected database claims to have. Nothing vouches for it.
    SizeHint(u64),
    Key {
        key: &'a [u8],
        info: KeyInfo,
        value: Loaded<'a>,
    },
}

pub struct Reader<'a> {
    source: Source<'a>,
    decoder: Decoder,
    name: Vec<u8>,
}

impl<'a> Reader<'a> {
    /// Reads the header.
    pub fn new(input: impl BufRead + 'a, limits: Limits) -> std::result::Result<Self, Error> {
        let mut source = Source::new(input);
        let version = source.array().and_then(parse_header);
        let version = version.map_err(|fault| Error { fault, offset: 0, key: None })?;
        Ok(Self { source, decoder: Decoder::new(version, limits), name: Vec::new() })
    }

    /// Whether data that starts with these bytes (five suffice) is in this format.
    pub fn recognises(start: &[u8]) -> bool {
        start.starts_with(b"REDIS") || start.starts_with(b"VALKE")
    }

    /// How many bytes have been read.
    pub fn offset(&self) -> u64 {
        self.source.offset()
    }

    /// Returns `None` once, when the checksum has matched; the input is then just past it.
    #[inline]
    pub fn next_record(&mut self) -> std::result::Result<Option<Record<'_>>, Error> {
        let offset = self.offset();
        let locate = |fault| Error { fault, offset, key: None };
        let (code, info) = self.read_preamble().map_err(locate)?;
        if code >= opcode::EXTENSION {
            return self.read_other(code).map_err(locate);
        }
        self.source.string_into(&mut self.name).map_err(locate)?;
        match self.decoder.read(&mut self.source, code) {
            Ok(value) => Ok(Some(Record::Key { key: &self.name, info, value })),
            Err(fault) => Err(Error { fault, offset, key: Some((self.name.clone(), code)) }),
        }
    }

    /// Reads up to the next record's opcode or type, through what describes a key or means nothing here.
    #[inline]
    fn read_preamble(&mut self) -> Result<(u8, KeyInfo)> {
        let (source, mut info) = (&mut self.source, KeyInfo::default());
        loop {
            match source.byte()? {
                opcode::DEADLINE_MS => info.deadline_ms = Some(source.time_ms()?),
                opcode::DEADLINE_SECONDS => {
                    info.deadline_ms = Some(i64::from(i32::from_le_bytes(source.array()?)) * 1000);
                }
                opcode::IDLE => info.idle_seconds = Some(source.length()?),
                opcode::FREQUENCY => info.frequency = Some(source.byte()?),
                // A cluster slot, and its counts of keys and of deadlines.
                opcode::SLOT_INFO => _ = (source.length()?, source.length()?, source.length()?),
                opcode::MODULE_AUX => module::skip_idle_data(source)?,
                code => return Ok((code, info)),
            }
        }
    }

    fn read_other(&mut self, code: u8) -> Result<Option<Record<'_>>> {
        Ok(Some(match code {
            opcode::AUX => {
                self.source.string_into(&mut self.name)?;
                Record::Aux { name: &self.name, value: self.source.string()? }
            }
            opcode::FUNCTION => Record::Function(self.source.string()?),
            opcode::SELECT => Record::Select(self.source.length()?),
            opcode::SIZE_HINT => {
                let (key_count, _deadline_count) = (self.source.length()?, self.source.length()?);
                Record::SizeHint(key_count)
            }
            opcode::END => return self.read_footer().map(|()| None),
            opcode::FUNCTION_PRERELEASE => {
                return Err(Fault::unsupported("a function saved by a prerelease of Redis 7.0"));
            }
            _ if self.decoder.version == Version::VALKEY => {
                return Err(Fault::unsupported("an unfinished import of cluster slots"));
            }
            _ => return Err(Fault::unsupported("a module's metadata on a key")),
        }))
    }

    fn read_footer(&mut self) -> Result {
        if self.decoder.version >= FIRST_WITH_CHECKSUM {
            let computed = self.source.checksum();
            let stated = u64::from_le_bytes(self.source.array()?);
            Fault::unless(
                [computed, Checksum::ABSENT].contains(&stated),
                "the checksum does not match",
            )?;
        }
        self.source.finish();
        Ok(())
    }
}

fn parse_header(header: [u8; HEADER_LEN]) -> Result<Version> {
    let digits = header.strip_prefix(b"REDIS").or(header.strip_prefix(b"VALKEY"));
    let number = digits.and_then(parse_unsigned).filter(|number| *number > 0);
    let version = Version(number.ok_or(Fault::Damaged("it does not start as RDB does"))? as u16);
    if !version.is_readable() {
        return Err(Fault::unsupported(format_args!("RDB version {}", version.0)));
    }
    Ok(version)
}
