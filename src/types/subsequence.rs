//! The longest common subsequence of two strings, 64 cells of its table at a time.
//!
//! Along a row of the usual table the length rises by zero or one from cell to cell, so a row is
//! one bit a cell, clear where it rises, and follows from the row before by one long addition
//! (Hyyrö, "Bit-parallel LCS-length computation revisited", 2004).

/// A stretch that the strings share, by where it starts in each.
pub struct Run {
    pub starts: [usize; 2],
    pub len: usize,
}

/// The stretches that make up the subsequence, last first. Ties fall as they do in Redis.
pub fn common_runs(first: &[u8], second: &[u8]) -> Vec<Run> {
    let width = second.len().div_ceil(64);
    if width == 0 || first.is_empty() {
        return Vec::new();
    }
    // For each byte that `first` has, where it is in `second`.
    let mut places: [Vec<u64>; 256] = std::array::from_fn(|_| Vec::new());
    first.iter().for_each(|byte| places[usize::from(*byte)].resize(width, 0));
    for (index, byte) in second.iter().enumerate() {
        if let Some(word) = places[usize::from(*byte)].get_mut(index / 64) {
            *word |= 1 << (index % 64);
        }
    }
    let mut table = vec![u64::MAX; (first.len() + 1) * width];
    for (row, byte) in first.iter().enumerate() {
        let (above, below) = table[row * width..].split_at_mut(width);
        let mut carry = false;
        for ((above, below), places) in above.iter().zip(below).zip(&places[usize::from(*byte)]) {
            let sum;
            (sum, carry) = above.carrying_add(above & places, carry);
            *below = sum | (above & !places);
        }
    }

    let (mut row, mut column, mut runs) = (first.len(), second.len(), Vec::<Run>::new());
    while row > 0 && column > 0 {
        if first[row - 1] == second[column - 1] {
            let len = runs.pop_if(|run| run.starts == [row, column]).map_or(0, |run| run.len);
            (row, column) = (row - 1, column - 1);
            runs.push(Run { starts: [row, column], len: len + 1 });
        } else if table[row * width + (column - 1) / 64] >> ((column - 1) % 64) & 1 == 0 {
            row -= 1;
        } else {
            column -= 1;
        }
    }
    runs
}
