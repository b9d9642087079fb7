//! Measures Davit against controller-runtime and kube-rs, on one real API server. It needs Linux's `/proc`.

#[path = "../../digest.rs"]
mod digest;
mod flags;
mod measure;
mod pods;
mod process;
mod report;
mod seeded;
mod server;
mod subject;
mod workload;

use std::{env, fs, path::Path};

use anyhow::{Context, Result, ensure};
use davit_tests::root;

use crate::{flags::Flags, report::Row, server::Server, workload::Workload};

fn main() -> Result<()> {
    let Some(flags) = Flags::parse(env::args().skip(1))? else {
        print!("{}", flags::USAGE);
        return Ok(());
    };
    ensure!(cfg!(target_os = "linux"), "the benchmark reads memory and CPU time from /proc, so it needs Linux");

    // Binaries and logs stay here until the next run, for profilers and for people.
    let work = root().join("target/bench/work");
    _ = fs::remove_dir_all(&work);
    fs::create_dir_all(&work)?;
    let server = Server::start(&work);

    let (mut results, mut miswritten) = (vec![], vec![]);
    for workload in &flags.workloads {
        let size = flags.size.unwrap_or(workload.size);
        let rows = compare(&server, workload, size, &flags, &work.join(workload.name))?;
        println!("\n{}: {size} objects, median of {}\n{}", workload.name, flags.runs, report::table(workload, &rows));
        results.extend(report::json(workload, &rows));
        let due = workload.writes_per_object * size;
        for row in rows {
            let wrong = row.samples.iter().find(|sample| sample.writes != due);
            miswritten.extend(wrong.map(|sample| format!("{} made {} writes, not {due}", row.subject, sample.writes)));
        }
    }

    fs::create_dir_all(flags.output.parent().unwrap_or(Path::new("")))?;
    fs::write(&flags.output, serde_json::to_string_pretty(&results)? + "\n")
        .with_context(|| format!("cannot write {}", flags.output.display()))?;
    ensure!(miswritten.is_empty(), "the subjects did not do the same work: {}", miswritten.join("; "));
    Ok(())
}

/// Runs a workload's subjects in turn, round after round.
fn compare(server: &Server, workload: &Workload, size: usize, flags: &Flags, dir: &Path) -> Result<Vec<Row>> {
    let (mut installed, mut rows) = (vec![], vec![]);
    for subject in workload.subjects.iter().filter(|subject| flags.selects(subject)) {
        let ready = subject.install(server, workload, &dir.join(subject.name));
        let ready = ready.with_context(|| format!("cannot install {} for {}", subject.name, workload.name))?;
        rows.push(Row { subject: subject.name, compiler: ready.compiler, samples: vec![] });
        installed.push(ready);
    }
    eprintln!("{}: creating {size} objects", workload.name);
    let fixture = (workload.create)(server, size)?;

    for round in 0..flags.runs {
        // Each round starts one subject later, so that none is always first.
        for index in (0..installed.len()).map(|turn| (round + turn) % installed.len()) {
            let (row, subject) = (&mut rows[index], &installed[index]);
            let run = format!("{}: run {} of {}", workload.name, round + 1, row.subject);
            let sample = measure::run(server, workload, &*fixture, subject, size)
                .with_context(|| format!("{run} failed; its log is {}", subject.log.display()))?;
            eprintln!("{run}: {:.1} MiB, {:.2} s CPU, {:.2} s wall", sample.memory, sample.cpu, sample.wall);
            row.samples.push(sample);
        }
    }
    Ok(rows)
}
