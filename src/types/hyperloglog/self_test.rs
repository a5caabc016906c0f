//! What PFSELFTEST checks.

use super::{Corrupt, HyperLogLog, REGISTER_COUNT, Registers, empty, observe};

/// Feeds both forms the same elements. At each power of ten they must hold the registers that a
/// plain array does, with either kind of instructions, and count within five standard errors.
pub fn self_test() -> Result<(), &'static str> {
    let corrupt = |Corrupt| "the sparse runs do not add up";
    let (mut sparse, mut dense, mut model) = (empty(), empty(), [0; REGISTER_COUNT]);
    let mut forms = [HyperLogLog(&mut sparse), HyperLogLog(&mut dense)];
    forms[1].make_dense().map_err(corrupt)?;
    for count in 1..=100_000u64 {
        let element = count.to_le_bytes();
        let (index, value) = observe(&element);
        model[index] = model[index].max(value);
        for form in &mut forms {
            form.add(&element, 3000).map_err(corrupt)?;
        }
        if count != 10u64.pow(count.ilog10()) {
            continue;
        }
        for (form, uses_wide_vectors) in forms.iter().flat_map(|form| [(form, false), (form, true)])
        {
            let mut registers = Registers::new(uses_wide_vectors);
            registers.merge(form).map_err(corrupt)?;
            if !registers.values().eq(model) {
                return Err("a register has the wrong value");
            }
            if registers.estimate().abs_diff(count) > count.div_ceil(25) {
                return Err("the count is too far off");
            }
        }
    }
    Ok(())
}

#[test]
fn it_passes() {
    assert_eq!(self_test(), Ok(()));
}
