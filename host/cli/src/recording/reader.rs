//! Reads a recording a line at a time.

use std::{
    collections::HashMap,
    fs::File,
    io::{BufRead, BufReader, Read},
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, bail, ensure};
use davit_engine::printable;

use super::{
    calls,
    format::{Line, Plugin, Reconcile, VERSION},
};

/// Far more than the recorder writes.
const LONGEST_LINE: u64 = 256 << 20;

pub struct Reader {
    path: PathBuf,
    input: BufReader<File>,
    plugins: HashMap<String, Arc<Plugin>>,
    /// The number of the line that was read last.
    pub line: usize,
    /// Reconciles that the recorder had to leave out, so far.
    pub lost: u64,
    /// Whether the file ended in the middle of a line.
    pub is_cut: bool,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self> {
        let unreadable = || format!("cannot read {}", path.display());
        let (mut input, mut first) = (BufReader::new(File::open(path).with_context(unreadable)?), vec![]);
        (&mut input).take(4096).read_until(b'\n', &mut first).with_context(unreadable)?;
        let first = first.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&first);
        let Ok(Line::DavitRecording { version }) = serde_json::from_slice(first) else {
            bail!("{} is not a recording; make one with `davit run DIR --record FILE`", path.display());
        };
        let reader = Self { path: path.into(), input, plugins: HashMap::new(), line: 1, lost: 0, is_cut: false };
        reader.check_version(version)?;
        Ok(reader)
    }

    /// The next reconcile, and what ran it.
    pub fn read(&mut self) -> Result<Option<(Arc<Plugin>, Reconcile)>> {
        while let Some(line) = self.read_line()? {
            match line {
                Line::DavitRecording { version } => self.check_version(version)?,
                Line::Plugin(plugin) => _ = self.plugins.insert(plugin.name.clone(), Arc::new(plugin)),
                Line::Gap { reconciles } => self.lost = self.lost.saturating_add(reconciles),
                Line::Unknown => {}
                Line::Reconcile(reconcile) => {
                    let Some(plugin) = self.plugins.get(&reconcile.plugin) else {
                        bail!("{}: no earlier line describes the plugin {:?}", self.place(), reconcile.plugin);
                    };
                    if let Some(call) = reconcile.calls.iter().find(|call| calls::answer_of(call).is_none()) {
                        bail!("{}: the answer to a {:?} is malformed", self.place(), call.call);
                    }
                    return Ok(Some((plugin.clone(), reconcile)));
                }
            }
        }
        Ok(None)
    }

    /// The file and the line that was read last.
    pub fn place(&self) -> String {
        format!("{}:{}", self.path.display(), self.line)
    }

    fn read_line(&mut self) -> Result<Option<Line>> {
        let mut text = vec![];
        while text.trim_ascii().is_empty() {
            text.clear();
            self.line += 1;
            if (&mut self.input).take(LONGEST_LINE).read_until(b'\n', &mut text).with_context(|| self.place())? == 0 {
                return Ok(None);
            }
        }
        ensure!((text.len() as u64) < LONGEST_LINE, "{}: the line is longer than 256 MiB", self.place());
        match serde_json::from_slice(&text) {
            Ok(line) => Ok(Some(line)),
            Err(_) if !text.ends_with(b"\n") => {
                self.is_cut = true;
                Ok(None)
            }
            Err(error) => {
                let why = printable(&error.to_string());
                bail!("{}: the line is damaged ({why}); delete it to replay the rest", self.place())
            }
        }
    }

    fn check_version(&self, version: u32) -> Result<()> {
        let file = self.path.display();
        ensure!(
            version == VERSION,
            "{file} has format {version}, and this Davit reads format {VERSION}; upgrade Davit"
        );
        Ok(())
    }
}
