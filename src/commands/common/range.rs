//! Positions that count from the end when they are negative.

use std::ops::Range;

/// The items from `start` to `stop`, both included, that exist among `len` items.
#[inline]
pub fn clamp(start: i64, stop: i64, len: usize) -> Range<usize> {
    let from_front = |index: i64| if index < 0 { index + len as i64 } else { index };
    let (start, end) =
        (from_front(start).max(0), from_front(stop).saturating_add(1).min(len as i64));
    if start < end { start as usize..end as usize } else { 0..0 }
}

/// Like [`clamp`], but as Redis treats strings: a `stop` before the front means the first item.
#[inline]
pub fn clamp_in_string(start: i64, stop: i64, len: usize) -> Range<usize> {
    clamp(start, stop.max(-(len as i64)), len)
}
