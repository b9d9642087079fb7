//! Medians and ratios, as a table and as JSON.

use serde_json::{Value, json};

use crate::{
    measure::Sample,
    subject::{CONTROLLER_RUNTIME, DAVIT, KUBE_RS},
    workload::{Of, Workload},
};

/// In MiB.
pub const MEMORY: &str = "memory";
/// These two are in seconds.
pub const CPU: &str = "cpu";
pub const WALL: &str = "wall";
/// In ms.
pub const P99: &str = "p99";
pub const WRITES: &str = "writes";

/// All runs of one workload.
pub struct Table {
    pub workload: &'static Workload,
    pub size: usize,
    pub rows: Vec<Row>,
}

/// All runs of one subject.
pub struct Row {
    pub subject: &'static str,
    /// The compile child's peak memory, in MiB.
    pub compiler: Option<f64>,
    pub samples: Vec<Sample>,
}

impl Table {
    pub fn median(&self, subject: &str, metric: &str) -> Option<f64> {
        let measured = self.rows.iter().find(|row| row.subject == subject)?.samples.iter().flatten();
        let mut values: Vec<_> = measured.filter(|(name, _)| *name == metric).map(|(_, value)| *value).collect();
        values.sort_by(f64::total_cmp);
        Some(f64::midpoint(*values.get(values.len() / 2)?, values[(values.len() - 1) / 2]))
    }

    /// The entries of `dist/bench.json`. What was not measured is null.
    pub fn json(&self) -> Vec<Value> {
        let entry = |metric| {
            let mut entry = json!({"workload": self.workload.name, "metric": metric});
            for subject in [DAVIT, CONTROLLER_RUNTIME, KUBE_RS] {
                entry[subject] = self.median(subject, metric).map(|value| (value * 1000.0).round() / 1000.0).into();
            }
            entry
        };
        self.metrics().into_iter().map(entry).collect()
    }

    /// A Markdown table of medians, and under it the workload's targets.
    pub fn text(&self, earlier: &[Self]) -> String {
        let metrics = self.metrics();
        let heading: Vec<_> =
            ["subject"].iter().chain(&metrics).chain(&["compiler MiB"]).map(ToString::to_string).collect();
        let mut lines = vec![heading.clone(), vec!["---".into(); heading.len()]];
        for row in &self.rows {
            let cells = metrics.iter().map(|metric| self.median(row.subject, metric)).chain([row.compiler]);
            lines.push(
                [row.subject.into()].into_iter().chain(cells.map(|cell| cell.map_or("-".into(), figure))).collect(),
            );
        }
        let mut text = String::new();
        for line in &lines {
            for (column, cell) in line.iter().enumerate() {
                let width = lines.iter().map(|line| line[column].len()).max().unwrap_or(0);
                text += &if column == 0 { format!("\n| {cell:<width$} |") } else { format!(" {cell:>width$} |") };
            }
        }
        text += "\n";
        for &(metric, limit, of) in self.workload.targets {
            if let Some((own, (base, name))) = self.median(DAVIT, metric).zip(self.base(metric, of, earlier)) {
                let verdict = if own / base <= limit { "met" } else { "missed" };
                text += &format!("\n{metric} is {:.3}{name}; the target of {limit} is {verdict}", own / base);
            }
        }
        text
    }

    /// What a target is a multiple of, and its name.
    fn base(&self, metric: &str, of: Of, earlier: &[Self]) -> Option<(f64, String)> {
        match of {
            Of::Unit => Some((1.0, String::new())),
            Of::Subject(peer) => Some((self.median(peer, metric)?, format!(" of {peer}'s"))),
            Of::BetterPeer => {
                let peers = [CONTROLLER_RUNTIME, KUBE_RS].map(|peer| self.base(metric, Of::Subject(peer), earlier));
                peers.into_iter().flatten().min_by(|a, b| a.0.total_cmp(&b.0))
            }
            Of::Metric(other) => Some((self.median(DAVIT, other)?, format!(" of {other}"))),
            Of::Workload(name) => {
                let table = earlier.iter().find(|table| table.workload.name == name)?;
                Some((table.median(DAVIT, metric)?, format!(" of that on {name}")))
            }
        }
    }

    fn metrics(&self) -> Vec<&'static str> {
        self.rows.first().and_then(|row| row.samples.first()).into_iter().flatten().map(|(name, _)| *name).collect()
    }
}

/// About three digits.
pub fn figure(value: f64) -> String {
    let places = if value.fract() == 0.0 || value >= 100.0 { 0 } else { 1 + usize::from(value < 10.0) };
    format!("{value:.places$}")
}
