//! Times to live and timeouts, turned into Unix milliseconds.

use crate::{commands::prelude::*, text::Extended};

/// How a command's argument gives a time.
#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    Seconds,
    Millis,
    UnixSeconds,
    UnixMillis,
}

impl Unit {
    pub const OPTIONS: &[(&str, Self)] = &[
        ("EX", Self::Seconds),
        ("PX", Self::Millis),
        ("EXAT", Self::UnixSeconds),
        ("PXAT", Self::UnixMillis),
    ];

    /// `None` on overflow.
    #[inline]
    pub fn deadline_ms(self, amount: i64, now_ms: i64) -> Option<i64> {
        match self {
            Self::Seconds => amount.checked_mul(1000)?.checked_add(now_ms),
            Self::Millis => amount.checked_add(now_ms),
            Self::UnixSeconds => amount.checked_mul(1000),
            Self::UnixMillis => Some(amount),
        }
    }

    /// Reads the positive time that follows an option such as SET's `EX`.
    #[inline]
    pub fn positive_deadline_ms(self, amount: &[u8], now_ms: i64, args: &Args) -> Result<i64> {
        let amount = amount.integer()?;
        self.deadline_ms(amount, now_ms)
            .filter(|_| amount > 0)
            .ok_or_else(|| invalid_expire_time(args))
    }
}

pub fn invalid_expire_time(args: &Args) -> Error {
    format!("ERR invalid expire time in '{}' command", args.command().name).into()
}

/// NX, XX, GT and LT: when EXPIRE and HEXPIRE may replace a deadline.
#[derive(Clone, Copy, PartialEq)]
pub enum Condition {
    Absent,
    Present,
    Later,
    Earlier,
}

impl Condition {
    pub const OPTIONS: &[(&str, Self)] =
        &[("NX", Self::Absent), ("XX", Self::Present), ("GT", Self::Later), ("LT", Self::Earlier)];

    /// No deadline counts as later than any.
    pub fn allows(self, old_ms: Option<i64>, new_ms: i64) -> bool {
        match self {
            Self::Absent => old_ms.is_none(),
            Self::Present => old_ms.is_some(),
            Self::Later => old_ms.is_some_and(|old_ms| new_ms > old_ms),
            Self::Earlier => old_ms.is_none_or(|old_ms| new_ms < old_ms),
        }
    }
}

/// Reads a blocking command's timeout in seconds, which may have a fraction. Zero is no deadline.
pub fn timeout_in_seconds(text: &[u8], now_ms: i64) -> Result<Option<i64>> {
    let millis = match text.integer() {
        Ok(seconds) => i128::from(seconds) * 1000,
        Err(_) => Extended::parse(text)
            .ok_or(Error::new("ERR timeout is not a float or out of range"))?
            .thousandths_rounded_up(),
    };
    timeout_deadline(millis, now_ms)
}

/// Reads a timeout in whole milliseconds. Zero is no deadline.
pub fn timeout_in_millis(text: &[u8], now_ms: i64) -> Result<Option<i64>> {
    let millis =
        text.integer().map_err(|_| Error::new("ERR timeout is not an integer or out of range"))?;
    timeout_deadline(millis.into(), now_ms)
}

fn timeout_deadline(millis: i128, now_ms: i64) -> Result<Option<i64>> {
    match millis {
        ..0 => Err(Error::new("ERR timeout is negative")),
        0 => Ok(None),
        // The current millisecond is partly over, and no timeout may end early.
        _ => i64::try_from(millis.saturating_add(now_ms.into()))
            .map(|deadline_ms| Some(deadline_ms.saturating_add(1)))
            .map_err(|_| Error::new("ERR timeout is out of range")),
    }
}
