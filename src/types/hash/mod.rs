use super::Data;

#[derive(Clone, Default)]
pub struct Hash;

impl Data for Hash {
    fn heap_size(&self) -> usize {
        0
    }

    fn encoding(&self) -> &'static str {
        "raw"
    }
}
