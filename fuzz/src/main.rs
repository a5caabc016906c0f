//! Coverage-guided fuzzing of Cinnabar's parsers, in process. `fuzz/run` builds and runs this.
//!
//! `FUZZ_TARGET` names the target. If `FUZZ_PREPARE` names a folder, the target's seeds and
//! dictionary are written there and nothing is fuzzed.
//!
//! The engine catches panics, but libFuzzer's panic hook aborts the process before that.

#![no_main]

mod commands;
mod files;
mod grammar;
mod lua;
mod samples;
mod server;
mod settings;
mod text;
#[allow(dead_code)]
#[path = "../../tests/support/value.rs"]
mod value;
mod values;
mod watchdog;

use std::{env, fs, path::Path, sync::LazyLock};

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use rand::{SeedableRng, rngs::SmallRng};

type Bytes = Vec<u8>;

struct Target {
    name: &'static str,
    /// Panics on a finding.
    run: fn(&[u8]),
    seeds: fn() -> Vec<Bytes>,
    dictionary: fn() -> Vec<Bytes>,
    /// Changes an input with a knowledge of its form, or leaves that to libFuzzer.
    mutate: fn(&[u8], &mut SmallRng) -> Option<Bytes>,
}

const TARGETS: &[Target] = &[
    values::RESTORE,
    commands::COMMANDS,
    files::RDB,
    values::HYPERLOGLOG,
    files::LOG,
    lua::CJSON,
    lua::CMSGPACK,
    lua::STRUCT,
    text::REQUESTS,
    files::MANIFEST,
    settings::CONFIG,
    settings::ACL,
    text::GLOB,
];

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = env::var("FUZZ_TARGET").unwrap_or_default();
    TARGETS.iter().find(|target| target.name == name).unwrap_or_else(|| {
        TARGETS.iter().for_each(|target| println!("{}", target.name));
        std::process::exit(i32::from(!name.is_empty()))
    })
});

fuzz_target!(
    init: {
        let target = *TARGET;
        if let Some(folder) = env::var_os("FUZZ_PREPARE") {
            prepare(target, folder.as_ref()).unwrap();
            std::process::exit(0);
        }
        watchdog::start(env::var("FUZZ_SECONDS").ok().map(|text| text.parse().unwrap()));
    },
    |input: &[u8]| {
        watchdog::note_progress();
        (TARGET.run)(input);
    }
);

fuzz_mutator!(|buffer: &mut [u8], len: usize, len_max: usize, seed: u32| {
    match (TARGET.mutate)(&buffer[..len], &mut SmallRng::seed_from_u64(seed.into())) {
        Some(input) if input.len() <= len_max => {
            buffer[..input.len()].copy_from_slice(&input);
            input.len()
        }
        _ => fuzzer_mutate(buffer, len, len_max),
    }
});

fn prepare(target: &Target, folder: &Path) -> std::io::Result<()> {
    fs::create_dir_all(folder.join("corpus"))?;
    for (index, seed) in (target.seeds)().iter().enumerate() {
        fs::write(folder.join(format!("corpus/seed-{index}")), seed)?;
    }
    let entry = |word: &Bytes| {
        format!("\"{}\"\n", word.iter().map(|byte| format!("\\x{byte:02x}")).collect::<String>())
    };
    let words = (target.dictionary)();
    let entries = words.iter().filter(|word| !word.is_empty()).map(entry);
    fs::write(folder.join("dictionary"), entries.collect::<String>())
}

/// Splits a line as redis-cli does.
fn words(line: &str) -> Vec<Bytes> {
    cinnabar::split_words(line.as_bytes()).unwrap()
}

fn contains(text: &[u8], part: &str) -> bool {
    text.windows(part.len()).any(|window| window.eq_ignore_ascii_case(part.as_bytes()))
}
