//! No command escapes the differential test unnoticed.

use std::collections::BTreeSet;

use rand::{SeedableRng, rngs::SmallRng};

use super::{FAMILIES, runner::draw_steps};
use crate::support::Embedded;

#[test]
fn every_command_is_generated_or_excused() {
    let (mut rng, mut generated) = (SmallRng::seed_from_u64(0), BTreeSet::new());
    for family in FAMILIES {
        for step in (0..5000).flat_map(|_| draw_steps(family, &mut rng)) {
            let names: Vec<_> = step
                .words
                .iter()
                .take(2)
                .map(|word| String::from_utf8_lossy(word).to_lowercase())
                .collect();
            generated.extend([names[0].clone(), names.join("|")]);
        }
    }
    let excused: BTreeSet<_> = FAMILIES
        .iter()
        .flat_map(|family| family.excused)
        .map(|(name, _)| name.to_lowercase())
        .collect();
    let table = Embedded::start("").client().call("COMMAND LIST");
    let mut names: BTreeSet<_> = table.items().iter().map(|name| name.text()).collect();
    assert_eq!(
        excused.difference(&names).collect::<Vec<_>>(),
        [""; 0],
        "excused, but not commands"
    );
    names.retain(|name| !generated.contains(name) && !excused.contains(name));
    assert!(names.is_empty(), "never generated: {names:?}");
}
