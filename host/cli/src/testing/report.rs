//! How the scenarios ended, for people and as JUnit XML.

use std::{
    io::{self, Write},
    time::{Duration, Instant},
};

use davit_engine::printable;
use davit_sim::scenario::{Outcome, Scenario};
use quick_xml::{Writer, events::BytesText};

pub struct Report {
    start: Instant,
    cases: Vec<Case>,
    fault_runs: usize,
}

struct Case {
    file: String,
    name: String,
    time: Duration,
    end: End,
}

enum End {
    Passed,
    Failed(String),
    Skipped(String),
}

impl Report {
    pub fn start() -> Self {
        Self { start: Instant::now(), cases: vec![], fault_runs: 0 }
    }

    pub fn add(&mut self, scenario: &Scenario, outcome: &Outcome) {
        self.fault_runs += outcome.fault_runs;
        let lines = |text: String| text.lines().map(printable).collect::<Vec<_>>().join("\n");
        let end = outcome.failure.as_ref().map_or(End::Passed, |failure| End::Failed(lines(failure.to_string())));
        self.push(scenario, outcome.time, end);
    }

    pub fn skip(&mut self, scenario: &Scenario, why: &str) {
        self.push(scenario, Duration::ZERO, End::Skipped(printable(why)));
    }

    fn push(&mut self, scenario: &Scenario, time: Duration, end: End) {
        let (file, name) = (printable(&scenario.file.to_string_lossy()), printable(&scenario.name));
        // A closed pipe must not hide a failure from the exit status.
        _ = match &end {
            End::Passed => writeln!(io::stdout(), "ok    {name}"),
            End::Failed(why) => writeln!(io::stdout(), "FAIL  {name}\n      {}", why.replace('\n', "\n      ")),
            End::Skipped(why) => writeln!(io::stdout(), "skip  {name}: {why}"),
        };
        self.cases.push(Case { file, name, time, end });
    }

    pub fn failures(&self) -> usize {
        self.cases.iter().filter(|case| matches!(case.end, End::Failed(_))).count()
    }

    fn skipped(&self) -> usize {
        self.cases.iter().filter(|case| matches!(case.end, End::Skipped(_))).count()
    }

    pub fn summary(&self) -> String {
        let passed = format!("{} passed", self.cases.len() - self.failures() - self.skipped());
        let others = [(self.failures(), "failed"), (self.skipped(), "skipped"), (self.fault_runs, "runs with a fault")];
        let others = others.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!(", {count} {what}"));
        format!("{passed}{} in {:.2} s", others.collect::<String>(), self.start.elapsed().as_secs_f64())
    }

    pub fn junit(&self, plugin: &str) -> io::Result<Vec<u8>> {
        let seconds = |time: Duration| format!("{:.3}", time.as_secs_f64());
        let totals = [
            ("name", plugin.into()),
            ("tests", self.cases.len().to_string()),
            ("failures", self.failures().to_string()),
            ("skipped", self.skipped().to_string()),
            ("time", seconds(self.start.elapsed())),
        ];
        let case = |xml: &mut Writer<Vec<u8>>, Case { file, name, time, end }: &Case| {
            let element = xml.create_element("testcase");
            let element = element.with_attributes([("classname", &**file), ("name", name), ("time", &seconds(*time))]);
            let (tag, why) = match end {
                End::Passed => return element.write_empty().map(drop),
                End::Failed(why) => ("failure", why),
                End::Skipped(why) => ("skipped", why),
            };
            let message = ("message", why.lines().next().unwrap_or_default());
            let inner = |xml: &mut Writer<_>| {
                xml.create_element(tag).with_attribute(message).write_text_content(BytesText::new(why)).map(drop)
            };
            element.write_inner_content(inner).map(drop)
        };
        let mut xml = Writer::new_with_indent(b"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n".to_vec(), ' ', 2);
        xml.create_element("testsuites").write_inner_content(|xml| {
            let suite = xml.create_element("testsuite").with_attributes(totals.iter().map(|(k, v)| (*k, &**v)));
            suite.write_inner_content(|xml| self.cases.iter().try_for_each(|each| case(xml, each))).map(drop)
        })?;
        Ok(xml.into_inner())
    }
}
