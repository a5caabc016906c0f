use super::Data;

#[derive(Clone, Default)]
pub struct Stream;

impl Data for Stream {
    fn heap_size(&self) -> usize {
        0
    }

    fn encoding(&self) -> &'static str {
        "raw"
    }
}
