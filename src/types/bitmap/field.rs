//! An integer of any width up to 64 bits, at any bit of a string.

#[derive(Clone, Copy)]
pub enum Overflow {
    Wrap,
    Saturate,
    Fail,
}

#[derive(Clone, Copy)]
pub struct Field {
    pub offset: usize,
    /// From 1 to 64 if signed, and to 63 if not, so that every value is an `i64`.
    pub width: u32,
    pub is_signed: bool,
}

impl Field {
    /// How long a string must be to hold it.
    pub fn end(self) -> usize {
        (self.offset + self.width as usize).div_ceil(8)
    }

    pub fn read(self, bytes: &[u8]) -> i64 {
        self.wrap((self.window(bytes) >> self.shift()) as i128)
    }

    pub fn write(self, bytes: &mut [u8], value: i64) {
        let mask = ((1 << self.width) - 1) << self.shift();
        let window = self.window(bytes) & !mask | (value as u128) << self.shift() & mask;
        let place = &mut bytes[self.offset / 8..self.end()];
        place.copy_from_slice(&window.to_be_bytes()[16 - place.len()..]);
    }

    /// What the field holds when it is given `value`; `None` if that fails.
    pub fn fit(self, value: i128, overflow: Overflow) -> Option<i64> {
        let min = if self.is_signed { -1 << (self.width - 1) } else { 0 };
        let nearest = value.clamp(min, min + (1 << self.width) - 1);
        match overflow {
            Overflow::Wrap => Some(self.wrap(value)),
            Overflow::Saturate => Some(nearest as i64),
            Overflow::Fail => (nearest == value).then_some(nearest as i64),
        }
    }

    fn wrap(self, value: i128) -> i64 {
        let unused = 64 - self.width;
        let at_top = (value as u64) << unused;
        if self.is_signed { at_top as i64 >> unused } else { (at_top >> unused) as i64 }
    }

    /// The bytes that it touches, as one number.
    fn window(self, bytes: &[u8]) -> u128 {
        let byte = |index| u128::from(bytes.get(index).copied().unwrap_or(0u8));
        (self.offset / 8..self.end()).fold(0, |high, index| high << 8 | byte(index))
    }

    /// How many bits of the window follow it.
    fn shift(self) -> usize {
        8 * self.end() - self.offset - self.width as usize
    }
}
