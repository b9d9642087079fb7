//! The thread that encodes, redacts and writes, away from the reconciles.

use std::{
    collections::HashMap,
    io,
    sync::{
        Arc, Weak,
        atomic::{AtomicU64, Ordering::Relaxed},
        mpsc::Receiver,
    },
    time::{Duration, Instant},
};

use tracing::warn;

use super::{
    calls,
    file::Rotating,
    format::{Line, Plugin, Reconcile},
    recorder::{Message, Take},
    redact::Redactor,
};

const BETWEEN_WARNINGS: Duration = Duration::from_secs(60);

pub struct Writer {
    file: Rotating,
    /// Reconciles that are neither in the file nor yet counted there.
    lost: Arc<AtomicU64>,
    plugins: HashMap<String, Known>,
    warned: Option<Instant>,
}

#[derive(Default)]
struct Known {
    redactor: Redactor,
    version: Weak<Plugin>,
    /// The version's line, and whether its settings hold stand-ins.
    line: Vec<u8>,
    redacted: bool,
    /// Which of the files has that line.
    written_in: Option<u64>,
}

impl Writer {
    pub fn new(file: Rotating, lost: Arc<AtomicU64>) -> Self {
        Self { file, lost, plugins: HashMap::new(), warned: None }
    }

    pub fn run(mut self, messages: Receiver<Message>) {
        for message in messages {
            let written = match &message {
                Message::Reconcile(take) => self.write(take).inspect_err(|_| _ = self.lost.fetch_add(1, Relaxed)),
                Message::End(_) => Ok(()),
            };
            if let Err(error) = written.and_then(|()| self.write_gap()) {
                self.warn(&error.to_string());
            }
            if let Message::End(done) = message {
                drop(self);
                _ = done.send(());
                return;
            }
        }
    }

    fn write(&mut self, take: &Take) -> io::Result<()> {
        let known = self.plugins.entry(take.plugin.name.clone()).or_default();
        if known.version.as_ptr() != Arc::as_ptr(&take.plugin) {
            let mut plugin = Plugin::clone(&take.plugin);
            known.redacted = known.redactor.settings(&mut plugin.settings);
            (known.line, known.written_in) = (Line::Plugin(plugin).to_bytes(), None);
            known.version = Arc::downgrade(&take.plugin);
        }
        let mut reconcile = Reconcile {
            plugin: take.plugin.name.clone(),
            controller: take.controller.clone(),
            key: take.key.clone(),
            time: humantime::format_rfc3339_millis(take.time).to_string(),
            redacted: known.redacted,
            calls: take.calls.iter().filter_map(|(ask, answer)| calls::answered(ask, answer)).collect(),
            outcome: take.outcome.clone(),
        };
        known.redactor.reconcile(&mut reconcile);
        let line = Line::Reconcile(reconcile).to_bytes();

        let file = self.file.make_room(known.line.len() + line.len())?;
        if known.written_in != Some(file) {
            self.file.append(&known.line)?;
            known.written_in = Some(file);
        }
        self.file.append(&line)
    }

    fn write_gap(&mut self) -> io::Result<()> {
        let reconciles = self.lost.load(Relaxed);
        if reconciles > 0 {
            let line = Line::Gap { reconciles }.to_bytes();
            self.file.make_room(line.len())?;
            self.file.append(&line)?;
            self.lost.fetch_sub(reconciles, Relaxed);
            self.warn("they are too large, or come faster than they can be written");
        }
        Ok(())
    }

    fn warn(&mut self, why: &str) {
        if self.warned.is_none_or(|at| at.elapsed() > BETWEEN_WARNINGS) {
            warn!("some reconciles are not recorded: {why}");
            self.warned = Some(Instant::now());
        }
    }
}
