//! The dense form: six bits a register, least significant first, so three bytes hold four.

use super::REGISTER_COUNT;

pub const GROUP_COUNT: usize = REGISTER_COUNT / 4;
pub const SIZE: usize = 3 * GROUP_COUNT;
const MASK: u8 = 0x3f;

/// Unpacked registers. Register `i` is at `[i % 4][i / 4]`, which spares vector code a shuffle.
pub type Planes = [[u8; GROUP_COUNT]; 4];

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
pub fn merge(body: &[u8], values: &mut Planes) {
    let (groups, [first, second, third, fourth]) =
        (&body.as_chunks::<3>().0[..GROUP_COUNT], values);
    for at in 0..GROUP_COUNT {
        let (low, middle, high) = (groups[at][0], groups[at][1], groups[at][2]);
        first[at] = first[at].max(low & MASK);
        second[at] = second[at].max((low >> 6 | middle << 2) & MASK);
        third[at] = third[at].max((middle >> 4 | high << 4) & MASK);
        fourth[at] = fourth[at].max(high >> 2);
    }
}

#[inline(always)]
pub fn pack([first, second, third, fourth]: &Planes, body: &mut [u8]) {
    let groups = &mut body.as_chunks_mut().0[..GROUP_COUNT];
    for at in 0..GROUP_COUNT {
        groups[at] = [
            first[at] | second[at] << 6,
            second[at] >> 2 | third[at] << 4,
            third[at] >> 4 | fourth[at] << 2,
        ];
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
