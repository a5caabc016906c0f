use super::Data;

#[derive(Clone, Default)]
pub struct Bloom;

impl Data for Bloom {
    fn heap_size(&self) -> usize {
        0
    }

    fn encoding(&self) -> &'static str {
        "raw"
    }
}
