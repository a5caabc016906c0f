//! What the allocator and the cache do with our bytes.

pub const CACHE_LINE: usize = 64;

/// The size of the block that the allocator hands out for `size` bytes: steps of 16 up to 128,
/// then four steps to each doubling, and whole pages for large blocks.
#[inline]
pub fn allocated(size: usize) -> usize {
    let step = match size {
        0..=8 => 8,
        9..=128 => 16,
        _ => (1 << ((size - 1).ilog2() - 2)).min(64 * 1024),
    };
    (size + step - 1) & !(step - 1)
}

/// Starts loading the cache line at `address`, which need not be valid.
#[inline(always)]
#[allow(unsafe_code)]
pub fn prefetch<T: ?Sized>(address: *const T) {
    // SAFETY: a prefetch is a hint that reads nothing and cannot fault, and SSE is part of x86-64.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    // SAFETY: a prefetch is a hint that reads nothing and cannot fault.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address.cast::<u8>(), options(nostack, readonly, preserves_flags));
    }
}

/// Starts loading the beginning of `items`; the processor's own prefetcher follows longer runs.
#[inline]
pub fn prefetch_bytes<T>(items: &[T]) {
    const LEN_MAX: usize = 8 * CACHE_LINE;
    let start = items.as_ptr().cast::<u8>();
    let len = start.addr() % CACHE_LINE + size_of_val(items).min(LEN_MAX);
    (0..len).step_by(CACHE_LINE).for_each(|offset| prefetch(start.wrapping_add(offset)));
}

/// Starts taking these bytes from another core, which a store would otherwise have to wait for.
#[inline]
#[allow(unsafe_code)]
pub fn prefetch_for_writing<T>(start: *const T, size: usize) {
    for offset in (0..start.addr() % CACHE_LINE + size).step_by(CACHE_LINE) {
        let address = start.cast::<u8>().wrapping_add(offset);
        // SAFETY: it is a hint that cannot fault, and processors that predate it skip it.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            std::arch::asm!("prefetchw [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
        }
        // SAFETY: a prefetch is a hint that reads nothing and cannot fault.
        #[cfg(target_arch = "aarch64")]
        unsafe {
            std::arch::asm!("prfm pstl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
        }
    }
}

/// `first == second`, without a call for the lengths that most keys and members have.
#[inline(always)]
pub fn same_bytes(first: &[u8], second: &[u8]) -> bool {
    #[inline(always)]
    fn same_ends<const N: usize>(first: &[u8], second: &[u8]) -> bool {
        (first.first_chunk::<N>() == second.first_chunk())
            & (first.last_chunk::<N>() == second.last_chunk())
    }
    first.len() == second.len()
        && match first.len() {
            4..8 => same_ends::<4>(first, second),
            8..=16 => same_ends::<8>(first, second),
            17..=32 => same_ends::<16>(first, second),
            _ => first == second,
        }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_difference_in_any_byte_is_seen() {
        for len in 0..40 {
            let zeros = vec![0; len];
            assert!(same_bytes(&zeros, &zeros) && !same_bytes(&zeros, &vec![0; len + 1]));
            for index in 0..len {
                let mut other = zeros.clone();
                other[index] = 1;
                assert!(!same_bytes(&zeros, &other));
            }
        }
    }
}
