use super::Family;

pub const FAMILY: Family = Family { templates: &["PING"], vocabularies: &[], excused: &[] };
