//! mimalloc, with huge pages held back until there is data to put in them.
//!
//! Huge pages spare lookups most of their TLB misses. But mimalloc spreads its first blocks over
//! several, and the kernel clears 2 MB for each, which would be most of an empty server's memory
//! and start-up time. The runtime allocates before `main`, so only the allocator can act in time.

#![allow(unsafe_code)]

use std::{
    alloc::{GlobalAlloc, Layout},
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use mimalloc::MiMalloc;

/// Huge pages are used once so much has been allocated, whether or not it was freed again.
const WARM_SIZE: usize = 4 << 20;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator { allocated_size: AtomicUsize::new(0) };

struct Allocator {
    /// Counted only up to [`WARM_SIZE`].
    allocated_size: AtomicUsize,
}

pub fn configure() {
    // Use huge pages, but return free memory even if that splits one.
    mimalloc::option_set(mimalloc::sys::mi_option_allow_thp, 1);
}

impl Allocator {
    #[inline(always)]
    fn count(&self, size: usize) {
        if self.allocated_size.load(Relaxed) < WARM_SIZE {
            self.warm_up(size.min(WARM_SIZE));
        }
    }

    #[cold]
    #[inline(never)]
    fn warm_up(&self, size: usize) {
        let before = self.allocated_size.fetch_add(size, Relaxed);
        if before == 0 && !hold_back_huge_pages(true) {
            // Whoever started the process has turned them off, and they stay off.
            self.allocated_size.store(WARM_SIZE, Relaxed);
        } else if before < WARM_SIZE && before + size >= WARM_SIZE {
            hold_back_huge_pages(false);
        }
    }
}

/// Returns whether that was a change.
#[cfg(target_os = "linux")]
fn hold_back_huge_pages(holds: bool) -> bool {
    use nix::sys::prctl::{get_thp_disable, set_thp_disable};
    get_thp_disable() == Ok(!holds) && set_thp_disable(holds).is_ok()
}

#[cfg(not(target_os = "linux"))]
fn hold_back_huge_pages(_: bool) -> bool {
    false
}

// SAFETY: every call goes unchanged to mimalloc, and `count` neither allocates nor panics.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.count(layout.size());
        // SAFETY: the caller's promises are those that mimalloc needs.
        unsafe { MiMalloc.alloc(layout) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        self.count(layout.size());
        // SAFETY: as in `alloc`.
        unsafe { MiMalloc.alloc_zeroed(layout) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        self.count(new_size);
        // SAFETY: as in `alloc`.
        unsafe { MiMalloc.realloc(block, layout, new_size) }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as in `alloc`.
        unsafe { MiMalloc.dealloc(block, layout) }
    }
}
