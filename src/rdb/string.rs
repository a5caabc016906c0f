//! Writes a string that may be huge, a slice at a time.

use super::output::{Output, write_compressed_prefix};

const SLICE_LEN: usize = 64 * 1024;

/// A string's compressed length comes before its bytes, so they are gathered here first.
#[derive(Default)]
pub struct Progress {
    stage: Stage,
    /// How much of the stage's input is done with.
    done_len: usize,
    packed: Vec<u8>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    #[default]
    Compressing,
    WritingPacked,
    WritingPlain,
}

/// Returns whether the string is complete.
pub fn write(out: &mut Output, string: &[u8], progress: &mut Progress) -> bool {
    if string.len() <= SLICE_LEN {
        out.string(string);
        return true;
    }
    if progress.stage == Stage::Compressing && !compress(out, string, progress) {
        return false;
    }
    let whole = if progress.stage == Stage::WritingPacked { &progress.packed } else { string };
    let rest = &whole[progress.done_len..];
    let len = rest.len().min(out.pause_len.saturating_sub(out.bytes.len()).max(SLICE_LEN));
    out.raw(&rest[..len]);
    progress.done_len += len;
    len == rest.len()
}

/// Returns whether the string's form is settled and its prefix written.
fn compress(out: &mut Output, string: &[u8], progress: &mut Progress) -> bool {
    let mut allowance = out.pause_len.saturating_sub(out.bytes.len());
    while let Some(compression) = &mut out.compression {
        let slice = &string[progress.done_len..string.len().min(progress.done_len + SLICE_LEN)];
        compression.compressor.compress(slice, &mut progress.packed);
        progress.done_len += slice.len();
        // A poor saving is not worth holding a second copy for.
        if progress.packed.len() > progress.done_len / 4 * 3 {
            break;
        }
        if progress.done_len == string.len() {
            write_compressed_prefix(out.bytes, progress.packed.len(), string.len());
            (progress.stage, progress.done_len) = (Stage::WritingPacked, 0);
            return true;
        }
        allowance = allowance.saturating_sub(slice.len());
        if allowance == 0 {
            return false;
        }
    }
    out.length(string.len() as u64);
    *progress = Progress { stage: Stage::WritingPlain, ..Progress::default() };
    true
}
