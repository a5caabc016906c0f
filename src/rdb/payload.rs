//! What DUMP and FUNCTION DUMP return: one value or some functions, a version and a checksum.

use super::{
    Checksum, Cursor, Encoder, Limits, Loaded, ValueRef, Version,
    error::{Fault, Result},
    format::opcode,
    source::Source,
    value::Decoder,
};

pub fn of_value(value: ValueRef, mut encoder: Encoder) -> Vec<u8> {
    let mut out = vec![encoder.kind_of(value)];
    encoder.resume(&mut out, value, &mut Cursor::default(), usize::MAX);
    seal(out, encoder.version())
}

pub fn of_functions(codes: impl IntoIterator<Item: AsRef<[u8]>>, mut encoder: Encoder) -> Vec<u8> {
    let mut out = Vec::new();
    codes.into_iter().for_each(|code| encoder.function(&mut out, code.as_ref()));
    seal(out, Version::FUNCTIONS)
}

fn seal(mut out: Vec<u8>, version: Version) -> Vec<u8> {
    out.extend(version.0.to_le_bytes());
    out.extend(Checksum::of(&out).to_le_bytes());
    out
}

/// A payload whose version and checksum are right.
pub struct Payload<'a> {
    source: Source<'a>,
    body_len: u64,
    version: Version,
}

impl<'a> Payload<'a> {
    pub fn open(payload: &'a [u8]) -> Option<Self> {
        let (summed, checksum) = payload.split_last_chunk()?;
        let (body, version) = summed.split_last_chunk()?;
        let version = Version(u16::from_le_bytes(*version));
        let checksum = u64::from_le_bytes(*checksum);
        (version.is_readable()
            && (checksum == Checksum::ABSENT || checksum == Checksum::of(summed)))
        .then(|| Self { source: Source::new(body), body_len: body.len() as u64, version })
    }

    pub fn version(&self) -> Version {
        self.version
    }

    pub fn value(&mut self, limits: Limits) -> Result<Loaded<'_>> {
        let kind = self.source.byte()?;
        let value = Decoder::new(self.version, limits).read(&mut self.source, kind)?;
        let is_empty = matches!(&value, Loaded::Other(value) if value.is_spent());
        Fault::unless(!is_empty, "a collection is empty").map(|()| value)
    }

    /// The source code of each library.
    pub fn functions(mut self) -> Result<Vec<Vec<u8>>> {
        let mut codes = Vec::new();
        while self.source.offset() < self.body_len {
            if self.source.byte()? != opcode::FUNCTION {
                return Err(Fault::unsupported("anything but a function"));
            }
            codes.push(self.source.string()?.to_vec());
        }
        Ok(codes)
    }
}
