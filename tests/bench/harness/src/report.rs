//! Medians and ratios, as a table and as JSON.

use serde_json::{Value, json};

use crate::{
    measure::Sample,
    subject::{CONTROLLER_RUNTIME, DAVIT, KUBE_RS},
    workload::Workload,
};

/// A figure that is compared between subjects.
#[derive(Clone, Copy)]
pub struct Metric {
    name: &'static str,
    read: fn(&Sample) -> f64,
}

pub const MEMORY: Metric = Metric { name: "memory", read: |sample| sample.memory };
pub const CPU: Metric = Metric { name: "cpu", read: |sample| sample.cpu };
const WALL: Metric = Metric { name: "wall", read: |sample| sample.wall };
const WRITES: Metric = Metric { name: "writes", read: |sample| sample.writes as f64 };

/// All runs of one subject.
pub struct Row {
    pub subject: &'static str,
    /// The compile child's peak memory, in MiB.
    pub compiler: Option<f64>,
    pub samples: Vec<Sample>,
}

impl Row {
    fn median(&self, read: fn(&Sample) -> f64) -> f64 {
        let mut values: Vec<_> = self.samples.iter().map(read).collect();
        values.sort_by(f64::total_cmp);
        f64::midpoint(values[(values.len() - 1) / 2], values[values.len() / 2])
    }
}

/// The entries of `dist/bench.json` for a workload. A subject that did not run is null.
pub fn json(workload: &Workload, rows: &[Row]) -> [Value; 4] {
    [MEMORY, CPU, WALL, WRITES].map(|metric| {
        let mut entry = json!({"workload": workload.name, "metric": metric.name});
        for subject in [DAVIT, CONTROLLER_RUNTIME, KUBE_RS] {
            entry[subject] = median(rows, subject, metric).map(|value| (value * 1000.0).round() / 1000.0).into();
        }
        entry
    })
}

/// A Markdown table of medians and of Davit's ratio to each, and under it the workload's targets.
pub fn table(workload: &Workload, rows: &[Row]) -> String {
    let figure = |value: Option<f64>, places: usize| value.map_or("-".into(), |value| format!("{value:.places$}"));
    let heading = [
        "subject",
        "PSS MiB",
        "CPU s",
        "wall s",
        "writes",
        "reconciles",
        "API server CPU s",
        "compile MiB",
        "davit / this: PSS, CPU, wall",
    ];
    let mut lines = vec![heading.map(String::from), heading.map(|_| "---".into())];
    lines.extend(rows.iter().map(|row| {
        let cell = |read, places| figure(Some(row.median(read)), places);
        let ratios = [MEMORY, CPU, WALL].map(|metric| ratio(rows, row.subject, metric));
        [
            row.subject.into(),
            cell(MEMORY.read, 1),
            cell(CPU.read, 2),
            cell(WALL.read, 2),
            cell(WRITES.read, 0),
            cell(|sample| sample.reconciles as f64, 0),
            cell(|sample| sample.server_cpu, 2),
            figure(row.compiler, 0),
            ratios.map(|ratio| figure(ratio, 2)).join(", "),
        ]
    }));

    let mut text = String::new();
    for line in &lines {
        for (column, cell) in line.iter().enumerate() {
            let width = lines.iter().map(|line| line[column].len()).max().unwrap_or(0);
            text += &if column == 0 { format!("\n| {cell:<width$} |") } else { format!(" {cell:>width$} |") };
        }
    }
    text += "\n";
    for &(metric, peer, limit) in workload.targets {
        if let Some(ratio) = ratio(rows, peer, metric) {
            let verdict = if ratio <= limit { "met" } else { "missed" };
            text += &format!("\n{} is {ratio:.2} of {peer}'s; the target of {limit:.2} is {verdict}", metric.name);
        }
    }
    text
}

fn median(rows: &[Row], subject: &str, metric: Metric) -> Option<f64> {
    rows.iter().find(|row| row.subject == subject).map(|row| row.median(metric.read))
}

fn ratio(rows: &[Row], other: &str, metric: Metric) -> Option<f64> {
    Some(median(rows, DAVIT, metric)? / median(rows, other, metric)?)
        .filter(|ratio| other != DAVIT && ratio.is_finite())
}
