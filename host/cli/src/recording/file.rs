//! A recording on disk: private, bounded in size, and made of whole lines.

use std::{
    fs::{self, File, Permissions, TryLockError},
    io::{self, BufRead, BufReader, ErrorKind, Read},
    os::unix::fs::{FileExt, OpenOptionsExt, PermissionsExt},
    path::{Path, PathBuf},
};

use super::format::{Line, VERSION};

/// Where a full recording is moved to.
pub fn older(path: &Path) -> PathBuf {
    path.with_added_extension("1")
}

pub struct Rotating {
    path: PathBuf,
    limit: u64,
    /// `None` between a move and the next file, which a full disk may hold up.
    file: Option<File>,
    length: u64,
    moves: u64,
}

impl Rotating {
    /// Goes on with the recording at `path`, or starts one. Neither it nor the older file grows past `limit`.
    pub fn open(path: &Path, limit: u64) -> io::Result<Self> {
        version_of(&older(path))?;
        let is_foreign = version_of(path)?.is_some_and(|version| version != VERSION);
        let mut rotating = Self { path: path.into(), limit, file: None, length: 0, moves: 0 };
        rotating.start()?;
        if is_foreign {
            rotating.rotate()?;
        }
        Ok(rotating)
    }

    /// Moves on to a new file if these bytes would not fit. Returns a number that changes with the file.
    pub fn make_room(&mut self, bytes: usize) -> io::Result<u64> {
        if (header().len() + bytes) as u64 > self.limit {
            return Err(io::Error::other("one is larger than half of --record-limit"));
        }
        if self.file.is_none() {
            self.start()?;
        }
        if self.length + bytes as u64 > self.limit {
            self.rotate()?;
        }
        Ok(self.moves)
    }

    /// Writes all of a line or none of it.
    pub fn append(&mut self, line: &[u8]) -> io::Result<()> {
        let file = self.file.as_ref().ok_or(ErrorKind::NotFound)?;
        file.write_all_at(line, self.length).inspect_err(|_| _ = file.set_len(self.length))?;
        self.length += line.len() as u64;
        Ok(())
    }

    fn rotate(&mut self) -> io::Result<()> {
        match fs::rename(&self.path, older(&self.path)) {
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            _ => (self.file, self.moves) = (None, self.moves + 1),
        }
        self.start()
    }

    fn start(&mut self) -> io::Result<()> {
        let file = File::options().read(true).write(true).create(true).truncate(false).mode(0o600).open(&self.path)?;
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(io::Error::other("another host is recording to it"));
        }
        file.set_permissions(Permissions::from_mode(0o600))?;
        self.length = whole_lines(&file)?;
        file.set_len(self.length)?;
        self.file = Some(file);
        if self.length == 0 { self.append(&header()).inspect_err(|_| self.file = None) } else { Ok(()) }
    }
}

fn header() -> Vec<u8> {
    Line::DavitRecording { version: VERSION }.to_bytes()
}

/// The version of the recording at `path`, if there is one. Anything else there must not be overwritten.
fn version_of(path: &Path) -> io::Result<Option<u32>> {
    let refusal = |what| io::Error::other(format!("{} {what}; choose another name", path.display()));
    match fs::symlink_metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        Ok(metadata) if !metadata.is_file() => return Err(refusal("is not a regular file")),
        other => other?,
    };
    let mut first = vec![];
    BufReader::new(File::open(path)?.take(4096)).read_until(b'\n', &mut first)?;
    match serde_json::from_slice(&first) {
        Ok(Line::DavitRecording { version }) => Ok(Some(version)),
        _ if first.is_empty() => Ok(None),
        _ => Err(refusal("exists and is not a recording")),
    }
}

/// The length of a file without the part of a line that a crash left at its end.
fn whole_lines(file: &File) -> io::Result<u64> {
    let (mut end, mut buffer) = (file.metadata()?.len(), vec![0; 64 << 10]);
    while end > 0 {
        let start = end.saturating_sub(buffer.len() as u64);
        let block = &mut buffer[..(end - start) as usize];
        file.read_exact_at(block, start)?;
        if let Some(position) = block.iter().rposition(|byte| *byte == b'\n') {
            return Ok(start + position as u64 + 1);
        }
        end = start;
    }
    Ok(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_that_fails_leaves_whole_lines_and_the_next_one_follows_them() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("r");
        fs::write(&path, [&header()[..], b"kept\ncut sh"].concat()).unwrap();
        let mut file = Rotating::open(&path, 1000).unwrap();
        let writable = file.file.replace(File::open(&path).unwrap());
        assert!(file.append(b"lost\n").is_err());
        file.file = writable;
        file.append(b"next\n").unwrap();
        assert_eq!(fs::read(&path).unwrap(), [&header()[..], b"kept\nnext\n"].concat());
        assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
        assert!(Rotating::open(&path, 1000).is_err_and(|error| error.to_string().contains("another host")));
        assert!(file.make_room(1000).is_err() && !older(&path).exists());
    }
}
