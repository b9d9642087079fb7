//! The command line.

use std::{num::NonZeroUsize, path::PathBuf};

use anyhow::{Context, Result, bail, ensure};
use davit_tests::root;

use crate::{
    subject::Subject,
    workload::{self, Workload},
};

pub const USAGE: &str = "\
Measures Davit against controller-runtime and kube-rs on a throw-away API server.

Usage: davit-bench [FLAGS]

  --workload A,B   only these workloads
  --subjects A,B   only these subjects, such as davit and kube-rs
  --runs N         runs of each subject [default: 5]
  --size N         objects, in place of each workload's own number
  --output FILE    where the medians go [default: dist/bench.json]; the chart goes beside it
  --interactive    keep the server and its objects, and read the flags of each measurement from a line of stdin
";

pub struct Flags {
    pub workloads: Vec<&'static Workload>,
    subjects: Vec<String>,
    pub runs: usize,
    pub size: Option<usize>,
    pub output: PathBuf,
    pub interactive: bool,
}

impl Flags {
    /// The flags, or `None` if help is wanted.
    pub fn parse(mut arguments: impl Iterator<Item = String>) -> Result<Option<Self>> {
        let output = root().join("dist/bench.json");
        let mut flags =
            Self { workloads: workload::ALL.into(), subjects: vec![], runs: 5, size: None, output, interactive: false };
        while let Some(argument) = arguments.next() {
            let (flag, attached) = argument.split_once('=').map_or((&*argument, None), |(a, b)| (a, Some(b.into())));
            let value = || attached.or_else(|| arguments.next()).with_context(|| format!("{flag} needs a value"));
            match flag {
                "--workload" => {
                    let chosen = names(&value()?, "workload", workload::ALL.iter().map(|workload| workload.name))?;
                    flags.workloads.retain(|workload| chosen.iter().any(|name| name == workload.name));
                }
                "--subjects" => {
                    let known = workload::ALL.iter().flat_map(|workload| workload.subjects);
                    flags.subjects = names(&value()?, "subject", known.map(|subject| subject.name))?;
                }
                "--runs" => flags.runs = count(flag, &value()?)?,
                "--size" => flags.size = Some(count(flag, &value()?)?),
                "--output" => flags.output = value()?.into(),
                "--interactive" => flags.interactive = true,
                "--help" | "-h" => return Ok(None),
                _ => bail!("there is no flag {flag}\n\n{USAGE}"),
            }
        }
        let runnable = |workload: &&Workload| workload.subjects.iter().any(|subject| flags.selects(subject));
        flags.workloads = flags.workloads.iter().copied().filter(runnable).collect();
        ensure!(!flags.workloads.is_empty(), "none of these subjects takes part in these workloads");
        Ok(Some(flags))
    }

    pub fn selects(&self, subject: &Subject) -> bool {
        self.subjects.is_empty() || self.subjects.iter().any(|name| name == subject.name)
    }
}

fn names<'a>(list: &str, what: &str, known: impl Iterator<Item = &'a str>) -> Result<Vec<String>> {
    let mut known: Vec<_> = known.collect();
    known.sort_unstable();
    known.dedup();
    if let Some(unknown) = list.split(',').find(|name| !known.contains(name)) {
        bail!("there is no {what} {unknown:?}; choose from {}", known.join(", "));
    }
    Ok(list.split(',').map(String::from).collect())
}

fn count(flag: &str, text: &str) -> Result<usize> {
    text.parse().ok().map(NonZeroUsize::get).with_context(|| format!("{flag} needs a number above 0, not {text:?}"))
}
