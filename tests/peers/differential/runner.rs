//! Sends the same random commands to Cinnabar and to Redis, and compares every reply.

use std::{
    fmt,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use rand::{RngExt, SeedableRng, rngs::SmallRng, seq::IndexedRandom};

use super::{
    data, listener, replay,
    scripting::draw_relay,
    template::{Vocabulary, draw},
};
use crate::support::{Client, Leeway, Process, Value, encode, split};

/// A family's templates. Each command in one may start with any of:
///
/// - `@2`, to use a second connection;
/// - `@listener`, to use a third, whose reply is all that it has been sent since it was last asked;
/// - `!exact`, if a mangled form could block, allocate without end or depend on the clock;
/// - `!multi`, to run inside a transaction, where nothing blocks;
/// - `~near`, if integers in the reply are clock readings, or a [`Leeway`].
pub struct Family {
    pub templates: &'static [&'static str],
    pub vocabularies: &'static [Vocabulary],
    /// Commands that it cannot generate, each with the reason.
    pub excused: &'static [(&'static str, &'static str)],
}

/// Every second run has these settings, so that small collections use the large encodings.
const LOW_THRESHOLDS: &str = "CONFIG SET hash-max-listpack-entries 4 set-max-listpack-entries 4 set-max-intset-entries 6 \
                              zset-max-listpack-entries 4 list-max-listpack-size 3";
const JUNK: &[&str] =
    &["", "x", "-1", "1.5", "nan", " 1", "007", "9223372036854775808", "-9223372036854775808"];
/// Each server picks or pages in its own way. A template can ask for all there is, but a mangled
/// one may not, so then only an error or the reply's type is compared.
const ARBITRARY: &[&str] =
    &["HRANDFIELD", "SRANDMEMBER", "ZRANDMEMBER", "RANDOMKEY", "SCAN", "HSCAN", "SSCAN", "ZSCAN"];
const LISTENER: usize = 2;
const RUN_LEN: u64 = 2000;
const PIPELINE_LEN_MAX: usize = 100;
/// How far apart the two servers' clock readings may be, in any unit.
const CLOCK_TOLERANCE: i64 = 3000;

static TOTAL: AtomicUsize = AtomicUsize::new(0);

pub struct Step {
    pub words: Vec<Vec<u8>>,
    connection: usize,
    leeway: Leeway,
    is_near: bool,
    pub in_transaction: bool,
    /// It is all of its template and uses the first connection, so it can be pipelined.
    is_alone: bool,
}

impl Step {
    fn encode(&self) -> Vec<u8> {
        match self.in_transaction {
            true => [encode(&["MULTI"]), encode(&self.words), encode(&["EXEC"])].concat(),
            false => encode(&self.words),
        }
    }

    fn read_reply(&self, client: &mut Client) -> Value {
        let mut read = || read_or_silence(client).relaxed(self.leeway);
        if self.in_transaction { Value::Many('*', vec![read(), read(), read()]) } else { read() }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.words.iter().try_for_each(|word| write!(out, "{} ", Value::Blob('$', word.clone())))
    }
}

/// The commands of one random template; one time in twelve, mangled.
pub fn draw_steps(family: &Family, rng: &mut SmallRng) -> Vec<Step> {
    let text = draw(family.templates.choose(rng).unwrap(), family.vocabularies, rng);
    let step = |line: &str| {
        let mut words = split(line);
        let marks: Vec<_> = words
            .drain(..words.iter().take_while(|word| b"@!~".contains(&word[0])).count())
            .collect();
        let has = |mark: &str| marks.contains(&mark.into());
        let mut leeway = marks.iter().find_map(|mark| Leeway::named(mark)).unwrap_or_default();
        let is_arbitrary = ARBITRARY.iter().any(|name| name.as_bytes() == words[0]);
        assert!(!is_arbitrary || leeway != Leeway::None, "this needs a leeway: {line}");
        if !has("!exact") && rng.random_ratio(1, 12) {
            let (junk, position) =
                (JUNK.choose(rng).unwrap().as_bytes().to_vec(), rng.random_range(1..=words.len()));
            match rng.random_range(0..3) {
                0 => words.truncate(position),
                1 if position < words.len() => words[position] = junk,
                _ => words.push(junk),
            }
            if is_arbitrary {
                leeway = Leeway::Length;
            }
        }
        let connection = if has("@listener") { LISTENER } else { has("@2").into() };
        // Redis refuses these two in a pipeline.
        let must_wait = line.contains("PSYNC") || line.contains("SCRIPT DEBUG");
        let is_alone = connection == 0 && !text.contains(" ; ") && !must_wait;
        Step {
            words,
            connection,
            is_alone,
            leeway,
            is_near: has("~near"),
            in_transaction: has("!multi"),
        }
    };
    text.split(" ; ").map(step).collect()
}

/// `SEED` gives the first seed, `RUNS` how many runs to make, and `RUN_LEN` the templates in each.
pub fn compare(families: &[&Family]) {
    compare_on("", || Process::redis("--save ''"), 8, families);
}

/// The same with more flags for Cinnabar, another Redis, and another default for `RUNS`.
pub fn compare_on(flags: &str, start_redis: fn() -> Process, run_count: u64, families: &[&Family]) {
    for seed in (number("SEED", 0)..).take(number("RUNS", run_count) as usize) {
        let ours = replay::start_logging(seed % 3 == 2, flags);
        let redis = start_redis();
        let mut sides = [[(); 3].map(|()| ours.client()), [(); 3].map(|()| redis.client())];
        for client in sides.iter_mut().flatten() {
            client.call(if seed & 2 == 0 { "HELLO 2" } else { "HELLO 3" });
            if seed & 1 == 1 {
                // Redis 8.8 corrupts its memory if this is lowered while there are streams.
                let block_size = seed / 2 * 97 % 400;
                client
                    .expect(&format!("{LOW_THRESHOLDS} stream-node-max-bytes {block_size}"), "+OK");
            }
        }
        // Commands take another path when nobody listens, so only half the runs compare events.
        let compares_events = seed & 4 != 0;
        if compares_events {
            sides
                .iter_mut()
                .for_each(|clients| listener::subscribe_to_events(&mut clients[LISTENER]));
        }
        let steps = draw_run(families, seed);
        let mut done_count = 0;
        let may_follow = |first: &Step, next: &Step| first.is_alone && next.is_alone;
        for pipeline in steps.chunk_by(may_follow).flat_map(|run| run.chunks(PIPELINE_LEN_MAX)) {
            if let Some((index, [got, wanted])) = perform(&mut sides, pipeline, compares_events) {
                println!("Cinnabar logged:\n{}\nRedis logged:\n{}", ours.log(), redis.log());
                let end = done_count + index + 1;
                let recent = &steps[end.saturating_sub(number("HISTORY", 8) as usize)..end];
                let recent = recent.iter().map(Step::to_string).collect::<Vec<_>>().join("\n");
                panic!(
                    "SEED={seed}, command {end}:\n{recent}\nCinnabar: {got}\nRedis:    {wanted}"
                );
            }
            done_count += pipeline.len();
        }
        for ((fact, got), (_, wanted)) in
            data::read_all(&mut ours.client()).iter().zip(&data::read_all(&mut redis.client()))
        {
            assert!(
                are_near(got, wanted),
                "SEED={seed}, final data, {fact}\nCinnabar: {got}\nRedis:    {wanted}"
            );
        }
        replay::check(ours, seed);
        println!("{} commands so far", TOTAL.fetch_add(done_count, Relaxed) + done_count);
    }
}

fn number(variable: &str, default: u64) -> u64 {
    std::env::var(variable).map_or(default, |text| text.parse().unwrap())
}

fn draw_run(families: &[&Family], seed: u64) -> Vec<Step> {
    let (mut rng, mut relay_rng) = (SmallRng::seed_from_u64(seed), SmallRng::seed_from_u64(!seed));
    let draw_template = |_| {
        let mut steps = draw_steps(families.choose(&mut rng).unwrap(), &mut rng);
        relay_some(&mut steps, &mut relay_rng);
        steps
    };
    (0..number("RUN_LEN", RUN_LEN)).flat_map(draw_template).collect()
}

/// Has a script call some of the commands, unless two connections depend on each other.
fn relay_some(steps: &mut [Step], rng: &mut SmallRng) {
    if steps.iter().any(|step| step.connection != 0) {
        return;
    }
    // A script may not call these, and a template relies on them to undo what it has set up.
    let undoes =
        |step: &Step| matches!(&step.words[0][..], b"EXEC" | b"DISCARD" | b"CONFIG" | b"AUTH");
    let is_alone = steps.len() == 1;
    for step in steps.iter_mut().filter(|step| is_alone || !undoes(step)) {
        let Some((relay, is_resp3)) = draw_relay(rng) else { continue };
        step.words.splice(..0, relay);
        // Maps and sets pass through Lua's tables, which Redis hashes in its own way.
        if is_resp3 && matches!(step.leeway, Leeway::None | Leeway::PairOrder) {
            step.leeway = Leeway::Order;
        }
    }
}

/// Returns the first step whose replies or events differ, with both.
fn perform(
    sides: &mut [[Client; 3]; 2],
    pipeline: &[Step],
    compares_events: bool,
) -> Option<(usize, [Value; 2])> {
    let connection = pipeline[0].connection;
    let [got, wanted] = if connection == LISTENER {
        sides
            .each_mut()
            .map(|clients| vec![listener::hear(&mut clients[LISTENER], &pipeline[0].words)])
    } else {
        let separator = if compares_events { listener::separator() } else { Vec::new() };
        let requests = pipeline.iter().map(Step::encode).collect::<Vec<_>>().join(&separator[..]);
        sides.iter_mut().for_each(|clients| clients[connection].write(&requests));
        sides.each_mut().map(|clients| {
            let read = |(index, step): (usize, &Step)| {
                if compares_events && index > 0 {
                    read_or_silence(&mut clients[connection]);
                }
                step.read_reply(&mut clients[connection])
            };
            pipeline.iter().enumerate().map(read).collect::<Vec<_>>()
        })
    };
    let differs = |index: &usize| !agree(&pipeline[*index], &got[*index], &wanted[*index]);
    if let Some(index) = (0..pipeline.len()).find(differs) {
        return Some((index, [got[index].clone(), wanted[index].clone()]));
    }
    let sides = compares_events.then_some(sides)?;
    let [got, wanted] =
        sides.each_mut().map(|clients| listener::events(&mut clients[LISTENER], &wanted));
    got.into_iter()
        .zip(wanted)
        .map(<[_; 2]>::from)
        .enumerate()
        .find(|(_, [got, wanted])| got != wanted)
}

/// A crash then shows as a difference, with the commands that led to it.
fn read_or_silence(client: &mut Client) -> Value {
    client.try_read().unwrap_or_else(|error| Value::Line('-', format!("no reply: {error}").into()))
}

fn agree(step: &Step, got: &Value, wanted: &Value) -> bool {
    // Deliberate: Redis does not notice when a command such as INCRBYFLOAT leaves an integer.
    let is_unnoticed_integer = || {
        step.words.iter().any(|word| word == b"ENCODING")
            && *got == Value::Blob('$', "int".into())
            && *wanted == Value::Blob('$', "embstr".into())
    };
    got == wanted || (step.is_near && are_near(got, wanted)) || is_unnoticed_integer()
}

/// Equal, but for integers that are large enough to be times.
pub fn are_near(first: &Value, second: &Value) -> bool {
    match (first, second) {
        (Value::Line(':', _), Value::Line(':', _))
            if first.integer().min(second.integer()) > CLOCK_TOLERANCE =>
        {
            (first.integer() - second.integer()).abs() <= CLOCK_TOLERANCE
        }
        (Value::Many(kind, items), Value::Many(other_kind, others)) => {
            (kind, items.len()) == (other_kind, others.len())
                && items.iter().zip(others).all(|(a, b)| are_near(a, b))
        }
        _ => first == second,
    }
}
