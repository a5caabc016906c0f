//! Writes the records of a file.
//!
//! A file is a [`header`], records, and a [`footer`]. Its version is the highest that any record
//! needs, so a writer may leave room for the header and fill it in last.

use super::{
    Checksum, Cursor, KeyInfo, ValueRef, Version,
    format::opcode,
    output::{Compression, Output},
};

pub const HEADER_LEN: usize = 9;

pub fn header(version: Version) -> [u8; HEADER_LEN] {
    format!("REDIS{:04}", version.0).as_bytes().try_into().expect("versions have four digits")
}

/// `records` has been given everything between header and footer. Without it the file says that
/// it has no checksum.
pub fn footer(version: Version, records: Option<Checksum>) -> [u8; 9] {
    let checksum = records.map_or(Checksum::ABSENT, |mut records| {
        records.update(&[opcode::END]);
        records.value_after(&header(version))
    });
    let mut footer = [opcode::END; 9];
    footer[1..].copy_from_slice(&checksum.to_le_bytes());
    footer
}

/// Appends records to any buffer. Between calls it keeps only scratch space and the version.
pub struct Encoder {
    compression: Option<Box<Compression>>,
    version: Version,
}

impl Encoder {
    pub fn new(compresses: bool) -> Self {
        Self { compression: compresses.then(Box::default), version: Version::BASE }
    }

    /// The oldest version that holds all that has been written.
    pub fn version(&self) -> Version {
        self.version
    }

    pub fn aux(&mut self, out: &mut Vec<u8>, name: &str, value: &[u8]) {
        let mut out = self.output(out, usize::MAX);
        out.byte(opcode::AUX);
        out.string(name.as_bytes());
        out.string(value);
    }

    /// The source code of a library of functions.
    pub fn function(&mut self, out: &mut Vec<u8>, code: &[u8]) {
        self.version = self.version.max(Version::FUNCTIONS);
        let mut out = self.output(out, usize::MAX);
        out.byte(opcode::FUNCTION);
        out.string(code);
    }

    /// Names the database of the keys that follow. A file may return to a database.
    pub fn select(&mut self, out: &mut Vec<u8>, db: usize) {
        let mut out = self.output(out, usize::MAX);
        out.byte(opcode::SELECT);
        out.length(db as u64);
    }

    /// Says how many keys the selected database has, and how many of them have deadlines.
    pub fn size_hint(&mut self, out: &mut Vec<u8>, key_count: usize, deadline_count: usize) {
        let mut out = self.output(out, usize::MAX);
        out.byte(opcode::SIZE_HINT);
        out.length(key_count as u64);
        out.length(deadline_count as u64);
    }

    /// A key with the whole of its value.
    #[inline]
    pub fn key(&mut self, out: &mut Vec<u8>, key: &[u8], info: KeyInfo, value: ValueRef) {
        let mut cursor = self.begin_key(out, key, info, value);
        self.resume(out, value, &mut cursor, usize::MAX);
    }

    /// A key up to its value, which [`Self::resume`] must complete before any other record.
    #[inline]
    pub fn begin_key(
        &mut self,
        out: &mut Vec<u8>,
        key: &[u8],
        info: KeyInfo,
        value: ValueRef,
    ) -> Cursor {
        let kind = self.kind_of(value);
        let mut out = self.output(out, usize::MAX);
        if let Some(deadline_ms) = info.deadline_ms {
            out.byte(opcode::DEADLINE_MS);
            out.time_ms(deadline_ms);
        }
        if let Some(idle_seconds) = info.idle_seconds {
            out.byte(opcode::IDLE);
            out.length(idle_seconds);
        }
        if let Some(frequency) = info.frequency {
            out.raw(&[opcode::FREQUENCY, frequency]);
        }
        out.byte(kind);
        out.string(key);
        Cursor::default()
    }

    /// Encodes about `slice_len` more bytes of a value. Returns whether it is complete.
    #[inline]
    pub fn resume(
        &mut self,
        out: &mut Vec<u8>,
        value: ValueRef,
        cursor: &mut Cursor,
        slice_len: usize,
    ) -> bool {
        value.write(&mut self.output(out, slice_len), cursor)
    }

    #[inline]
    pub(super) fn kind_of(&mut self, value: ValueRef) -> u8 {
        let (kind, version) = value.form();
        self.version = self.version.max(version);
        kind
    }

    #[inline]
    fn output<'a>(&'a mut self, bytes: &'a mut Vec<u8>, slice_len: usize) -> Output<'a> {
        let pause_len = bytes.len().saturating_add(slice_len.max(1));
        Output { bytes, compression: self.compression.as_deref_mut(), pause_len }
    }
}
