//! Lua's allocator: the program's own, with a count and a limit.

use std::{
    alloc::{self, Layout},
    cell::Cell,
    ffi::c_void,
    ptr,
};

use super::{Raise, Shared, Stack};

/// Lua's values hold nothing wider than a double or a pointer.
const ALIGNMENT: usize = 8;

#[derive(Default)]
pub(super) struct Heap {
    pub size: Cell<usize>,
    pub size_max: Cell<usize>,
    /// Whether a `longjmp` from here would cross only Lua's frames.
    pub may_refuse: Cell<bool>,
}

pub(super) unsafe extern "C" fn reallocate(
    shared: *mut c_void,
    block: *mut c_void,
    old_size: usize,
    size: usize,
) -> *mut c_void {
    // SAFETY: the state was created with this pointer. Lua passes the size that a block was given,
    // or null and zero, and a new size is checked before it makes a layout.
    unsafe {
        let heap = &(*shared.cast::<Shared>()).heap;
        let old_layout = Layout::from_size_align_unchecked(old_size, ALIGNMENT);
        let others_size = heap.size.get() - old_size;
        if size == 0 {
            if !block.is_null() {
                alloc::dealloc(block.cast(), old_layout);
            }
            heap.size.set(others_size);
            return ptr::null_mut();
        }
        let may_refuse = heap.may_refuse.get() && size > old_size;
        let Ok(layout) = Layout::from_size_align(size, ALIGNMENT) else { return ptr::null_mut() };
        if may_refuse && others_size + size > heap.size_max.get() {
            return ptr::null_mut();
        }
        let block = match block.is_null() {
            true => alloc::alloc(layout),
            false => alloc::realloc(block.cast(), old_layout, size),
        };
        if !block.is_null() {
            heap.size.set(others_size + size);
        } else if !may_refuse {
            alloc::handle_alloc_error(layout);
        }
        block.cast()
    }
}

impl Stack<'_> {
    #[inline]
    pub fn heap_size(&self) -> usize {
        self.shared.heap.size.get()
    }

    /// Fails if Lua's memory, with `extra_size` bytes that the caller holds, is past the limit.
    #[inline]
    pub fn check_memory(&mut self, extra_size: usize) -> Result<(), Raise> {
        let fits = |stack: &Self| {
            stack.heap_size().saturating_add(extra_size) <= stack.shared.heap.size_max.get()
        };
        if !fits(self) {
            self.collect_garbage();
            if !fits(self) {
                return Err(Raise::Bare("not enough memory"));
            }
        }
        Ok(())
    }
}
