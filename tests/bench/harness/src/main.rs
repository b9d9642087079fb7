//! Measures Davit against controller-runtime and kube-rs, on one real API server. It needs Linux's `/proc`.

mod arrivals;
mod chart;
#[path = "../../digest.rs"]
mod digest;
mod flags;
mod measure;
mod mirrors;
mod pods;
mod process;
mod report;
mod seeded;
mod server;
mod subject;
mod workload;

use std::{env, fs, io, path::Path};

use anyhow::{Context, Result, ensure};
use davit_tests::root;

use crate::{
    flags::Flags,
    measure::Trial,
    report::{Row, Table},
    server::Server,
    workload::Workload,
};

fn main() -> Result<()> {
    let Some(mut flags) = Flags::parse(env::args().skip(1))? else {
        print!("{}", flags::USAGE);
        return Ok(());
    };
    ensure!(cfg!(target_os = "linux"), "the benchmark reads memory and CPU time from /proc, so it needs Linux");

    // Binaries and logs stay here until the next run, for profilers and for people.
    let work = root().join("target/bench/work");
    _ = fs::remove_dir_all(&work);
    fs::create_dir_all(&work)?;
    let server = Server::start(&work);
    if !flags.interactive {
        return measure(&server, &flags, &work);
    }
    eprintln!("Each line of input is the flags of one more measurement.");
    for line in io::stdin().lines() {
        let measured = Flags::parse(line?.split_whitespace().map(String::from)).and_then(|parsed| {
            flags = parsed.context(flags::USAGE)?;
            measure(&server, &flags, &work)
        });
        eprintln!("{}", measured.map_or_else(|error| format!("Failed: {error:#}"), |()| "Done.".into()));
    }
    Ok(())
}

fn measure(server: &Server, flags: &Flags, work: &Path) -> Result<()> {
    let mut tables = vec![];
    fs::create_dir_all(flags.output.parent().unwrap_or(Path::new("")))?;
    for workload in &flags.workloads {
        let table = compare(server, workload, flags, &work.join(workload.name))?;
        println!("\n{}: {} objects, median of {}\n{}", workload.name, table.size, flags.runs, table.text(&tables));
        tables.push(table);
        // After each, so that a failure later loses nothing.
        let results: Vec<_> = tables.iter().flat_map(Table::json).collect();
        fs::write(&flags.output, serde_json::to_string_pretty(&results)? + "\n")
            .and_then(|()| fs::write(flags.output.with_extension("svg"), chart::draw(&tables)))
            .with_context(|| format!("cannot write {}", flags.output.display()))?;
    }
    Ok(())
}

/// Runs a workload's subjects in turn, round after round.
fn compare(server: &Server, workload: &'static Workload, flags: &Flags, dir: &Path) -> Result<Table> {
    let (size, mut installed, mut rows) = (flags.size.unwrap_or(workload.size) * workload.scale, vec![], vec![]);
    _ = fs::remove_dir_all(dir);
    eprintln!("{}: preparing {size} objects", workload.name);
    (workload.prepare)(server, size)?;
    for subject in workload.subjects.iter().filter(|subject| flags.selects(subject)) {
        let ready = subject.install(server, workload, size, &dir.join(subject.name));
        let ready = ready.with_context(|| format!("cannot install {} for {}", subject.name, workload.name))?;
        rows.push(Row { subject: subject.name, compiler: ready.compiler, samples: vec![] });
        installed.push(ready);
    }
    for round in 0..flags.runs {
        // Each round starts one subject later, so that none is always first.
        for index in (0..installed.len()).map(|turn| (round + turn) % installed.len()) {
            let (row, subject) = (&mut rows[index], &installed[index]);
            let run = format!("{}: run {} of {}", workload.name, round + 1, row.subject);
            let sample = (workload.run)(Trial { server, subject, size });
            let sample = sample.with_context(|| format!("{run} failed; its logs are in {}", subject.dir.display()))?;
            eprintln!("{run}: {sample:.2?}");
            row.samples.push(sample);
        }
    }
    Ok(Table { workload, size, rows })
}
