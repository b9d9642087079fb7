//! A seeded fuzzer, which the tests of several crates include. `DAVIT_TEST_ROUNDS` sets how long it runs.

use std::panic::{AssertUnwindSafe, catch_unwind};

/// Between `|`: what means something in one syntax or another.
const TOKENS: &str = "\"|\\|\\\\|\\u|{|}|[|]|(|)|,|:|: |=|==|!=|!|-|- |+|.|..|*|/|~|#|@|?|%|'|&a|*a| |\t|\n|\r\n|\n---\n|\n  |\0|\u{feff}|\
                      \u{a0}|é|null|true|0|1e999|e-99|9223372036854775807|18446744073709551616|Ei| in | notin ";

/// Gives `check` damaged copies of the samples. It returns whether it could make sense of one, which then gets damaged
/// further.
pub fn fuzz(samples: &[&str], check: impl Fn(&str) -> bool) {
    let rounds = std::env::var("DAVIT_TEST_ROUNDS").map_or(10_000, |count| count.parse().unwrap());
    let (mut random, tokens) = (fastrand::Rng::with_seed(9), Vec::from_iter(TOKENS.split('|')));
    let (mut corpus, mut understood) = (Vec::from_iter(samples.iter().map(|sample| sample.to_string())), 0);
    for round in 0..rounds {
        let mut text = corpus[if round < samples.len() { round } else { random.usize(..corpus.len()) }].clone();
        for _ in 0..if round < samples.len() { 0 } else { random.usize(1..4) } {
            let mut span = |text: &str| {
                let start = text.floor_char_boundary(random.usize(..=text.len()));
                let longest = random.choice([0, 1, 4, 40]).unwrap();
                start..text.floor_char_boundary(start + random.usize(..=longest))
            };
            let other = &corpus[round % corpus.len()];
            let (place, borrowed) = (span(&text), &other[span(other)]);
            text.replace_range(place, [borrowed, "", tokens[random.usize(..tokens.len())]][random.usize(..4).min(2)]);
        }
        let verdict = catch_unwind(AssertUnwindSafe(|| check(&text)));
        if verdict.unwrap_or_else(|_| panic!("round {round} failed on {text:?}")) && text.len() < 4096 {
            understood += 1;
            corpus.truncate(samples.len() + 255);
            corpus.insert(random.usize(samples.len()..=corpus.len()), text);
        }
    }
    assert!(understood > samples.len(), "no damaged text was understood, so little was tested");
}
