//! The dense form: six bits a register, least significant first, so three bytes hold four.

use super::REGISTER_COUNT;

pub const SIZE: usize = REGISTER_COUNT / 4 * 3;
const MASK: u8 = 0x3f;

/// Where the three bytes that hold a register start.
#[inline]
pub fn offset(index: usize) -> usize {
    index / 4 * 3
}

/// Returns whether the register was lower.
#[inline]
pub fn raise(body: &mut [u8], index: usize, value: u8) -> bool {
    let group = &mut body.as_chunks_mut().0[index / 4];
    let (word, shift) = (widen(*group), index % 4 * 6);
    let old = (word >> shift) as u8 & MASK;
    if old < value {
        *group = narrow(word ^ u32::from(old ^ value) << shift);
    }
    old < value
}

/// Raises each of `values` to its register in `body`.
#[inline(always)]
pub fn merge(body: &[u8], values: &mut [u8]) {
    for (group, values) in body.as_chunks().0.iter().zip(values.as_chunks_mut::<4>().0) {
        let [low, middle, high] = *group;
        let unpacked = [low, low >> 6 | middle << 2, middle >> 4 | high << 4, high >> 2];
        *values = std::array::from_fn(|lane| values[lane].max(unpacked[lane] & MASK));
    }
}

#[inline(always)]
pub fn pack(values: &[u8], body: &mut [u8]) {
    for (values, group) in values.as_chunks().0.iter().zip(body.as_chunks_mut().0) {
        let [first, second, third, fourth] = *values;
        *group = [first | second << 6, second >> 2 | third << 4, third >> 4 | fourth << 2];
    }
}

#[inline]
fn widen([low, middle, high]: [u8; 3]) -> u32 {
    u32::from_le_bytes([low, middle, high, 0])
}

#[inline]
fn narrow(word: u32) -> [u8; 3] {
    let [low, middle, high, _] = word.to_le_bytes();
    [low, middle, high]
}
