use super::Data;

#[derive(Clone, Default)]
pub struct SortedSet;

impl Data for SortedSet {
    fn heap_size(&self) -> usize {
        0
    }

    fn encoding(&self) -> &'static str {
        "raw"
    }
}
