//! INCREX: a counter with bounds and a deadline, which is a rate limiter in one command.

use super::{options::Lifetime, set::log_set};
use crate::{
    commands::{common::deadline::Unit, prelude::*},
    keyspace::Expiry,
    text::Extended,
};

pub const FAMILY: Family = Family {
    group: "string",
    categories: &[Category::String],
    commands: &[Command::new("increx", -2, increx)
        .flags(&[Write, DenyOom, Fast])
        .keys(&[Keys::at(1, &[Rw, Access, Update])])
        .syntax(
            "key [BYFLOAT float:float|BYINT integer:int] [SATURATE] [LBOUND lowerbound] [UBOUND upperbound] \
             [EX seconds:int|PX milliseconds:int|EXAT unix-time-seconds:time|PXAT unix-time-milliseconds:time|PERSIST] [ENX]",
        )
        .about("8.8.0", "O(1)", "Adds to a number within bounds, and sets its deadline.")],
};

#[derive(Default)]
struct Options<'a> {
    amount: Option<&'a [u8]>,
    is_float: bool,
    low: Option<&'a [u8]>,
    high: Option<&'a [u8]>,
    saturates: bool,
    lifetime: Lifetime<'a>,
    /// ENX: a deadline that the key already has stays.
    keeps_deadline: bool,
}

impl<'a> Options<'a> {
    fn parse(args: &mut Args<'a>) -> Result<Self> {
        let mut options = Self::default();
        while let Some(option) = args.optional() {
            let has_lifetime = !matches!(options.lifetime, Lifetime::Unstated);
            let is_repeated =
                if let Some(is_float) = option.choice(&[("BYINT", false), ("BYFLOAT", true)]) {
                    if options.amount.is_some() {
                        return Err(Error::SYNTAX);
                    }
                    (options.amount, options.is_float) = (Some(args.word()?), is_float);
                    options.check_amount()?;
                    false
                } else if let Some(unit) = option.choice(Unit::OPTIONS) {
                    options.lifetime = Lifetime::For(unit, args.word()?);
                    has_lifetime
                } else if option.is("PERSIST") {
                    options.lifetime = Lifetime::Persist;
                    has_lifetime || options.keeps_deadline
                } else if option.is("LBOUND") {
                    options.low.replace(args.word()?).is_some()
                } else if option.is("UBOUND") {
                    options.high.replace(args.word()?).is_some()
                } else if option.is("SATURATE") {
                    std::mem::replace(&mut options.saturates, true)
                } else {
                    !option.is("ENX")
                        || std::mem::replace(&mut options.keeps_deadline, true)
                        || matches!(options.lifetime, Lifetime::Persist)
                };
            if is_repeated {
                return Err(Error::SYNTAX);
            }
        }
        Ok(options)
    }

    fn check_amount(&self) -> Result {
        if self.is_float {
            self.amount::<Extended>().map(drop)
        } else {
            self.amount::<i64>().map(drop)
        }
    }

    fn amount<N: Number>(&self) -> Result<N> {
        let amount = N::read(self.amount.unwrap_or(b"1"), "Increment")?;
        if amount.is_infinite() {
            Err(Error::new("ERR BYFLOAT increment cannot be Infinity"))
        } else {
            Ok(amount)
        }
    }
}

trait Number: Copy + Default + PartialOrd + ToString {
    const NAME: &str;
    /// The complaint when the step to a bound is too large for the type.
    const TOO_FAR: Error;

    fn parse(text: &[u8]) -> Result<Self>;
    fn limits() -> (Self, Self);
    fn is_infinite(self) -> bool;
    fn plus(self, other: Self) -> Option<Self>;
    fn minus(self, other: Self) -> Option<Self>;
    fn reply(self, reply: &mut Reply);

    fn read(text: &[u8], what: &str) -> Result<Self> {
        Self::parse(text).map_err(|_| format!("ERR {what} is not {}", Self::NAME).into())
    }
}

impl Number for i64 {
    const NAME: &str = "an integer or out of range";
    const TOO_FAR: Error = Error::new("ERR applied increment would overflow");

    fn parse(text: &[u8]) -> Result<Self> {
        text.integer()
    }

    fn limits() -> (Self, Self) {
        (Self::MIN, Self::MAX)
    }

    fn is_infinite(self) -> bool {
        false
    }

    fn plus(self, other: Self) -> Option<Self> {
        self.checked_add(other)
    }

    fn minus(self, other: Self) -> Option<Self> {
        self.checked_sub(other)
    }

    fn reply(self, reply: &mut Reply) {
        reply.integer(self);
    }
}

impl Number for Extended {
    const NAME: &str = "a valid float";
    const TOO_FAR: Error = Error::new("ERR applied increment would be Infinity");

    fn parse(text: &[u8]) -> Result<Self> {
        text.extended()
    }

    fn limits() -> (Self, Self) {
        (-Self::largest(), Self::largest())
    }

    fn is_infinite(self) -> bool {
        self.is_infinite()
    }

    fn plus(self, other: Self) -> Option<Self> {
        self.checked_add(other)
    }

    fn minus(self, other: Self) -> Option<Self> {
        self.checked_add(-other)
    }

    fn reply(self, reply: &mut Reply) {
        reply.double_text(self.to_string().as_bytes());
    }
}

fn increx(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let (key, options) = (args.word()?, Options::parse(args)?);
    let increment = if options.is_float { increment::<Extended> } else { increment::<i64> };
    increment(key, &options, ctx, args, reply)
}

fn increment<N: Number>(
    key: &[u8],
    options: &Options,
    ctx: &mut Context,
    args: &Args,
    reply: &mut Reply,
) -> Result {
    let low = options.low.map_or(Ok(N::limits().0), |text| N::read(text, "LBOUND"))?;
    let high = options.high.map_or(Ok(N::limits().1), |text| N::read(text, "UBOUND"))?;
    if low > high {
        return Err(Error::new("ERR LBOUND can't be greater than UBOUND"));
    }
    if options.keeps_deadline && !matches!(options.lifetime, Lifetime::For(..)) {
        return Err(Error::new("ERR ENX flag requires an expiration"));
    }
    let (amount, expiry) =
        (options.amount::<N>()?, options.lifetime.expiry(Expiry::Keep, ctx.now_ms(), args)?);
    let is_over = matches!(expiry, Expiry::At(deadline_ms) if ctx.engine.keyspace.state.is_over_at_once(deadline_ms));

    let mut open = ctx.open(key);
    let old = open.string()?.map_or(Ok(N::default()), |string| N::parse(&string))?;
    if old.is_infinite() {
        return Err(Error::new("ERR value cannot be Infinity"));
    }
    let sum = old.plus(amount);
    let is_too_low = sum.map_or(amount < N::default(), |sum| sum < low);
    let saturated = options.saturates.then_some(if is_too_low { low } else { high });
    reply.array(2);
    let Some(new) = sum.filter(|sum| (low..=high).contains(sum)).or(saturated) else {
        [old, N::default()].into_iter().for_each(|number| number.reply(reply));
        return Ok(());
    };
    let applied = new.minus(old).ok_or(N::TOO_FAR)?;
    [new, applied].into_iter().for_each(|number| number.reply(reply));

    let expiry =
        if options.keeps_deadline && open.deadline_ms().is_some() { Expiry::Keep } else { expiry };
    if is_over && expiry != Expiry::Keep {
        if open.remove(Event::DEL) {
            ctx.log_as(&[&"DEL", &key]);
        }
        return Ok(());
    }
    let text = new.to_string();
    open.update_string(
        text.as_bytes(),
        Event::string(if options.is_float { "incrbyfloat" } else { "incrby" }),
    );
    match expiry {
        Expiry::At(deadline_ms) => open.set_deadline(deadline_ms),
        Expiry::Never => _ = open.persist(),
        Expiry::Keep => {}
    }
    log_set(ctx, key, text.as_bytes(), expiry);
    Ok(())
}
