//! The sparse form: runs of equal registers.
//!
//! | Bits | Registers |
//! |---|---|
//! | `00nnnnnn` | n + 1 zeros |
//! | `01nnnnnn nnnnnnnn` | n + 1 zeros |
//! | `1vvvvvnn` | n + 1 with the value v + 1 |
//!
//! The same registers can be written in several ways. Splitting and joining runs just where Redis
//! does keeps the two servers' strings equal.

use smallvec::SmallVec;

use super::{Corrupt, HEADER_SIZE, REGISTER_COUNT, dense::Planes};
use crate::types::{allocated, vector::vectorised};

const VALUE_MAX: u8 = 32;
const VALUE_LEN_MAX: usize = 4;
const SHORT_ZEROS_MAX: usize = 64;
/// How many runs are looked at for joining after a change.
const JOIN_STEPS: usize = 5;

#[derive(Clone, Copy)]
pub struct Run {
    pub value: u8,
    pub len: usize,
}

impl Run {
    /// Gives no bytes for an empty run.
    #[inline]
    pub(super) fn encode(self) -> impl Iterator<Item = u8> {
        let extra = self.len.saturating_sub(1);
        let (bytes, size) = match self {
            Self { len: 0, .. } => ([0, 0], 0),
            Self { value: 0, len: ..=SHORT_ZEROS_MAX } => ([extra as u8, 0], 1),
            Self { value: 0, .. } => ((0x4000 | extra as u16).to_be_bytes(), 2),
            Self { value, .. } => ([0x80 | (value - 1) << 2 | extra as u8, 0], 1),
        };
        bytes.into_iter().take(size)
    }

    /// The run that `bytes` start with, and its size.
    #[inline]
    fn decode(bytes: &[u8]) -> Option<(Self, usize)> {
        let (value, extra, size) = match *bytes {
            [first @ 0x80..=0xff, ..] => ((first >> 2 & 0x1f) + 1, usize::from(first & 3), 1),
            [first @ 0..0x40, ..] => (0, first.into(), 1),
            [first, second, ..] => (0, u16::from_be_bytes([first & 0x3f, second]).into(), 2),
            _ => return None,
        };
        Some((Self { value, len: extra + 1 }, size))
    }
}

pub fn runs(mut body: &[u8]) -> impl Iterator<Item = (Run, usize)> {
    std::iter::from_fn(move || Run::decode(body).inspect(|(_, size)| body = &body[*size..]))
}

/// Raises each of `values` to its register in `body`.
pub fn merge(body: &[u8], values: &mut Planes) -> Result<(), Corrupt> {
    let (mut end, mut read_size) = (0, 0);
    for (run, size) in runs(body) {
        (end, read_size) = (end + run.len, read_size + size);
        if end > REGISTER_COUNT {
            return Err(Corrupt);
        }
        if run.value > 0 {
            for index in end - run.len..end {
                let value = &mut values[index % 4][index / 4];
                *value = run.value.max(*value);
            }
        }
    }
    if end == REGISTER_COUNT && read_size == body.len() { Ok(()) } else { Err(Corrupt) }
}

/// Raises a register in `string`, which includes the header. Returns whether it was lower, or
/// `None` if only the dense form will do.
pub fn raise(
    string: &mut Vec<u8>,
    index: usize,
    value: u8,
    size_max: usize,
) -> Result<Option<bool>, Corrupt> {
    if value > VALUE_MAX {
        return Ok(None);
    }
    let (mut offset, mut first_index) = skip_towards(string, index);
    let mut previous = offset;
    let (run, size) = loop {
        let (run, size) = Run::decode(&string[offset..]).ok_or(Corrupt)?;
        if index < first_index + run.len {
            break (run, size);
        }
        previous = offset;
        offset += size;
        first_index += run.len;
    };
    if run.value >= value {
        return Ok(Some(false));
    }
    let before = index - first_index;
    let parts = [
        Run { len: before, ..run },
        Run { value, len: 1 },
        Run { len: run.len - before - 1, ..run },
    ];
    let encoded: SmallVec<[u8; 5]> = parts.into_iter().flat_map(Run::encode).collect();
    let (old_len, len) = (string.len(), string.len() - size + encoded.len());
    if len > old_len.max(size_max) {
        return Ok(None);
    }
    string.reserve_exact(allocated(len).saturating_sub(old_len));
    string.resize(len.max(old_len), 0);
    string.copy_within(offset + size..old_len, offset + encoded.len());
    string.truncate(len);
    string[offset..][..encoded.len()].copy_from_slice(&encoded);
    join_runs(string, previous);
    Ok(Some(true))
}

fn join_runs(string: &mut Vec<u8>, mut offset: usize) {
    for _ in 0..JOIN_STEPS {
        let Some((run, size)) = Run::decode(&string[offset..]) else { return };
        match Run::decode(&string[offset + size..]) {
            Some((next, _))
                if run.value > 0
                    && next.value == run.value
                    && run.len + next.len <= VALUE_LEN_MAX =>
            {
                string[offset] += next.len as u8;
                string.remove(offset + 1);
            }
            _ => offset += size,
        }
    }
}

/// Passes whole strides of bytes with vector instructions. Returns the offset and the first
/// register of the first run, or of one that ends before `index`.
fn skip_towards(string: &[u8], index: usize) -> (usize, usize) {
    let is_header_misleading =
        string[HEADER_SIZE - 2..HEADER_SIZE].iter().any(|byte| looks_wide(*byte));
    if is_header_misleading {
        return (HEADER_SIZE, 0);
    }
    let (end, covered) = vectorised(
        #[inline(always)]
        || skip_strides::<18>(string, index, skip_strides::<66>(string, index, (HEADER_SIZE, 0))),
    );
    if end == HEADER_SIZE {
        return (HEADER_SIZE, 0);
    }
    // The last run may be cut in two, so step back to the one that holds the byte before.
    let start = end - if is_second_byte(string[end - 4], string[end - 3]) { 3 } else { 2 };
    let passed = string[start - 2..end].windows(3).map(|bytes| share(bytes[0], bytes[1], bytes[2]));
    (
        start,
        covered
            - passed.map(|(high, low)| 256 * usize::from(high) + usize::from(low)).sum::<usize>(),
    )
}

/// A window is a stride and the two bytes before it.
#[inline(always)]
fn skip_strides<const WINDOW: usize>(
    string: &[u8],
    index: usize,
    (mut end, mut covered): (usize, usize),
) -> (usize, usize) {
    while let Some(window) = string[end - 2..].first_chunk::<WINDOW>() {
        let (mut high_sum, mut low_sum, mut is_ambiguous) = (0u16, 0u16, false);
        for at in 0..WINDOW - 2 {
            let (earlier, previous, byte) = (window[at], window[at + 1], window[at + 2]);
            let (high, low) = share(earlier, previous, byte);
            (high_sum, low_sum) = (high_sum + u16::from(high), low_sum + u16::from(low));
            is_ambiguous |= looks_wide(earlier) & looks_wide(previous) & looks_wide(byte);
        }
        let further = covered + 256 * usize::from(high_sum) + usize::from(low_sum);
        if is_ambiguous || further > index {
            break;
        }
        (end, covered) = (end + WINDOW - 2, further);
    }
    (end, covered)
}

/// What a byte adds to the count of registers, in 256s and in ones. The two bytes before it tell
/// its role, unless all three look like the start of a wide run, which Redis never writes.
#[inline(always)]
fn share(earlier: u8, previous: u8, byte: u8) -> (u8, u8) {
    match byte {
        _ if is_second_byte(earlier, previous) => (0, byte),
        _ if looks_wide(byte) => (byte & 0x3f, 1),
        _ => (0, (byte & if byte < 0x80 { 0x3f } else { 3 }) + 1),
    }
}

#[inline(always)]
fn is_second_byte(earlier: u8, previous: u8) -> bool {
    looks_wide(previous) & !looks_wide(earlier)
}

#[inline(always)]
fn looks_wide(byte: u8) -> bool {
    byte & 0xc0 == 0x40
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::SmallRng};

    use super::*;
    use crate::types::hyperloglog::empty;

    #[test]
    fn raising_agrees_with_an_array() {
        let mut rng = SmallRng::seed_from_u64(1);
        for (index_end, count) in [(REGISTER_COUNT, 150), (REGISTER_COUNT, 3000), (500, 2000)] {
            let (mut string, mut model) = (empty(), [0; REGISTER_COUNT]);
            for _ in 0..count {
                let (index, value) =
                    (rng.random_range(0..index_end), [1, 1, 2, 32][rng.random_range(0..4)]);
                assert_eq!(
                    raise(&mut string, index, value, usize::MAX),
                    Ok(Some(model[index] < value))
                );
                model[index] = model[index].max(value);
            }
            let mut values: Planes = [[0; _]; _];
            assert_eq!(merge(&string[HEADER_SIZE..], &mut values), Ok(()));
            assert!((0..REGISTER_COUNT).all(|index| values[index % 4][index / 4] == model[index]));
        }
    }

    #[test]
    fn skipping_lands_on_a_run_in_any_bytes() {
        let mut rng = SmallRng::seed_from_u64(2);
        for _ in 0..3000 {
            let (len, index) =
                (rng.random_range(HEADER_SIZE..200), rng.random_range(0..REGISTER_COUNT));
            let mut string: Vec<u8> = (0..len)
                .map(|_| [0, 9, 0x3f, 0x40, 0x41, 0x80, 0x83, 0xff][rng.random_range(0..8)])
                .collect();
            let mut starts =
                runs(&string[HEADER_SIZE..]).scan((HEADER_SIZE, 0), |start, (run, size)| {
                    Some((std::mem::replace(start, (start.0 + size, start.1 + run.len)), start.1))
                });
            let landing = skip_towards(&string, index);
            assert!(
                landing == (HEADER_SIZE, 0)
                    || starts.any(|(start, end)| start == landing && end <= index)
            );
            drop(starts);
            let was_raised = raise(&mut string, index, 3, usize::MAX).is_ok();
            assert_eq!(raise(&mut string, index, 3, usize::MAX) == Ok(Some(false)), was_raised);
        }
    }
}
