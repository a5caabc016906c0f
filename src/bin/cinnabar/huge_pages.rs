//! Backs memory with huge pages, but only where that wastes none.
//!
//! With many keys, a lookup misses the processor's page cache as well as its data cache, and a
//! prefetch must wait for that. Huge pages spare it. Handed out at first touch, though, they add a
//! tenth to the memory in use and make the command thread zero 2 MB at a time. So the allocator
//! turns them off, and this thread has the kernel merge each 2 MB of small pages once nearly all
//! of them are in use. Memory that the allocator returns splits its huge page again.

#![allow(unsafe_code)]

use std::{
    fs, io,
    ops::Range,
    ptr, thread,
    time::{Duration, Instant},
};

const HUGE_PAGE_SIZE: usize = 2 << 20;
const SMALL_PAGE_SIZE_MIN: usize = 4096;
/// Of Linux 6.1 and later. Earlier ones refuse it, and keep their small pages.
const MADV_COLLAPSE: i32 = 25;
const PAUSE_MIN: Duration = Duration::from_millis(250);

pub fn start() -> io::Result<()> {
    let setting = fs::read_to_string("/sys/kernel/mm/transparent_hugepage/enabled");
    if setting.is_ok_and(|setting| !setting.contains("[never]")) {
        thread::Builder::new().name("huge-pages".into()).spawn(keep_merging)?;
    }
    Ok(())
}

fn keep_merging() -> io::Result<()> {
    let (mut pause, mut faults_at_last_pass) = (PAUSE_MIN, 0);
    loop {
        thread::sleep(pause);
        // Only a fault brings a page into use.
        let usage = nix::sys::resource::getrusage(nix::sys::resource::UsageWho::RUSAGE_SELF)?;
        let faults = usage.minor_page_faults() as usize;
        if faults - faults_at_last_pass >= HUGE_PAGE_SIZE / SMALL_PAGE_SIZE_MIN {
            faults_at_last_pass = faults;
            let started = Instant::now();
            let maps = fs::read_to_string("/proc/self/maps")?;
            let full: Vec<_> =
                maps.lines().filter_map(heap_range).flat_map(frames).filter(is_full).collect();
            // Looking takes at most a hundredth of the time, however large the heap.
            pause = PAUSE_MIN.max(100 * started.elapsed());
            merge(&full)?;
        }
    }
}

/// Reads a line of `/proc/self/maps`, if it is of private memory that no file backs.
fn heap_range(line: &str) -> Option<Range<usize>> {
    let [range, "rw-p", _offset, _device, "0", ..] =
        line.split_whitespace().collect::<Vec<_>>()[..]
    else {
        return None;
    };
    let (start, end) = range.split_once('-')?;
    Some(usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?)
}

/// The addresses in `range` at which a huge page would fit.
fn frames(range: Range<usize>) -> impl Iterator<Item = usize> {
    (range.start.div_ceil(HUGE_PAGE_SIZE)..range.end / HUGE_PAGE_SIZE)
        .map(|index| index * HUGE_PAGE_SIZE)
}

fn is_full(frame: &usize) -> bool {
    // With larger pages there are fewer to tell of, and the rest stay zero: such systems gain little.
    let mut pages = [0u8; HUGE_PAGE_SIZE / SMALL_PAGE_SIZE_MIN];
    // SAFETY: the call writes a byte for each page of the frame, and only checks the address.
    let status = unsafe {
        libc::mincore(ptr::without_provenance_mut(*frame), HUGE_PAGE_SIZE, pages.as_mut_ptr())
    };
    status == 0 && pages.iter().filter(|page| *page & 1 == 0).count() <= pages.len() / 32
}

fn merge(frames: &[usize]) -> io::Result<()> {
    nix::sys::prctl::set_thp_disable(false)?;
    for frame in frames {
        // SAFETY: merging changes the contents of no memory, whatever lies there by now. If the
        // kernel cannot, the small pages stay.
        unsafe {
            libc::madvise(ptr::without_provenance_mut(*frame), HUGE_PAGE_SIZE, MADV_COLLAPSE)
        };
        // The command thread may be waiting for this core.
        thread::yield_now();
    }
    Ok(nix::sys::prctl::set_thp_disable(true)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_frames_in_use_are_merged_and_they_keep_their_contents() {
        let mut memory = Vec::<u8>::with_capacity(64 * HUGE_PAGE_SIZE);
        memory.extend((0..3 * HUGE_PAGE_SIZE).map(|index| (index / 1000) as u8));
        let (start, model) = (memory.as_ptr().addr(), memory.clone());
        let maps = fs::read_to_string("/proc/self/maps").unwrap();
        assert!(maps.lines().filter_map(heap_range).any(|range| range.contains(&start)));

        let used: Vec<_> = frames(start..start + memory.len()).collect();
        assert!(used.len() >= 2 && used.iter().all(is_full));
        assert!(!is_full(&frames(start..start + memory.capacity()).last().unwrap()));
        merge(&used).unwrap();
        assert!(memory == model);
    }
}
