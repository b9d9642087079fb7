//! Child processes, and what `/proc` says of them.

use std::{
    fs,
    process::{Child, Command},
};

use anyhow::{Context, Result};

/// The unit of times in `/proc/PID/stat`.
const TICKS_PER_SECOND: f64 = 100.0;

/// A child that is killed when this is dropped, or when the thread that started it ends.
pub struct Process(pub Child);

impl Process {
    pub fn spawn(command: &mut Command) -> Result<Self> {
        #[cfg(target_os = "linux")]
        #[allow(unsafe_code)]
        // SAFETY: the closure makes one system call, and neither allocates nor locks.
        unsafe {
            use std::os::unix::process::CommandExt;

            use rustix::process::{Signal, set_parent_process_death_signal};
            command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?));
        }
        command.spawn().map(Self).with_context(|| format!("cannot start {}", command.get_program().display()))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// Seconds of user and system time of a process, and of the children that it has waited for.
pub fn cpu(id: u32) -> Result<f64> {
    Ok((14..=17).map(|field| stat(id, field)).sum::<Result<u64>>()? as f64 / TICKS_PER_SECOND)
}

/// The peak PSS of a process so far, in MiB: the kernel's high-water mark of its RSS, less what it now shares.
///
/// Sampling PSS would miss short peaks. It would also slow large processes most, since each sample walks all pages.
pub fn peak_memory(id: u32) -> Result<f64> {
    let (pages, status) = (read(id, "smaps_rollup")?, read(id, "status")?);
    let (resident, proportional) = (kibibytes(&pages, "Rss:")?, kibibytes(&pages, "Pss:")?);
    Ok((kibibytes(&status, "VmHWM:")?.max(resident) - resident + proportional) as f64 / 1024.0)
}

/// The PSS of a process now, in MiB.
pub fn memory(id: u32) -> Result<f64> {
    Ok(kibibytes(&read(id, "smaps_rollup")?, "Pss:")? as f64 / 1024.0)
}

/// The living children of a process.
pub fn children(id: u32) -> Result<Vec<u32>> {
    let all = fs::read_dir("/proc")?.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    Ok(all.filter(|&other| stat(other, 4).is_ok_and(|parent| parent == u64::from(id))).collect())
}

/// A field of `stat`, numbered as in proc(5).
fn stat(id: u32, field: usize) -> Result<u64> {
    // The second field is a name in parentheses, which may hold anything.
    let text = read(id, "stat")?;
    let value = text.rsplit_once(')').and_then(|(_, rest)| rest.split_whitespace().nth(field - 3)?.parse().ok());
    value.with_context(|| format!("/proc/{id}/stat lacks field {field}"))
}

fn kibibytes(text: &str, name: &str) -> Result<u64> {
    let value = text.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next()?.parse().ok());
    value.with_context(|| format!("/proc has no {name}"))
}

fn read(id: u32, file: &str) -> Result<String> {
    let path = format!("/proc/{id}/{file}");
    fs::read_to_string(&path).with_context(|| format!("cannot read {path}"))
}
