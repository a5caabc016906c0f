//! The two forms of MurmurHash2 that Redis's HyperLogLogs and Bloom filters are defined by.
//!
//! They are ours because stored data depends on every bit of them, and they take twenty lines.

pub const MULTIPLIER_64: u64 = 0xc6a4_a793_5bd1_e995;

/// MurmurHash64A.
#[inline]
pub fn hash_64(bytes: &[u8], seed: u64) -> u64 {
    let times = |value: u64| value.wrapping_mul(MULTIPLIER_64);
    let stir = |value: u64| value ^ value >> 47;
    let (words, tail) = bytes.as_chunks();
    let start = seed ^ times(bytes.len() as u64);
    let hash = words
        .iter()
        .fold(start, |hash, word| times(hash ^ times(stir(times(u64::from_le_bytes(*word))))));
    stir(times(stir(if tail.is_empty() { hash } else { times(hash ^ little_endian(tail)) })))
}

pub fn hash_32(bytes: &[u8], seed: u32) -> u32 {
    let times = |value: u32| value.wrapping_mul(MULTIPLIER_64 as u32);
    let stir = |value: u32, shift: u32| value ^ value >> shift;
    let (words, tail) = bytes.as_chunks();
    let start = seed ^ bytes.len() as u32;
    let hash = words
        .iter()
        .fold(start, |hash, word| times(hash) ^ times(stir(times(u32::from_le_bytes(*word)), 24)));
    let hash = if tail.is_empty() { hash } else { times(hash ^ little_endian(tail) as u32) };
    stir(times(stir(hash, 13)), 15)
}

#[inline]
fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |high, byte| high << 8 | u64::from(*byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// SMHasher's check: hash the hashes of 256 growing keys, each under its own seed.
    fn verification<const N: usize>(hash: impl Fn(&[u8], u32) -> [u8; N]) -> u32 {
        let key: Vec<u8> = (0..=255).collect();
        let hashes: Vec<u8> =
            (0..256).flat_map(|len| hash(&key[..len], 256 - len as u32)).collect();
        little_endian(&hash(&hashes, 0)[..4]) as u32
    }

    #[test]
    fn both_have_their_published_verification_values() {
        assert_eq!(verification(|key, seed| hash_32(key, seed).to_le_bytes()), 0x2786_4c1e);
        assert_eq!(verification(|key, seed| hash_64(key, seed.into()).to_le_bytes()), 0x1f0d_3804);
    }
}
