//! Opens files and standard input.

use crate::progress::{LINES_DONE, status};
use anyhow::{Context, Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use indicatif::ProgressBar;
use modlane_rsa::Stream;
use std::fs::File;
use std::io::{self, BufReader, Cursor, IsTerminal, Read};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use zeroize::Zeroizing;

const BYTES_DONE: &str = "{spinner} {bytes} read, {bytes_per_sec}";

/// A source of bytes, with the name that messages give it.
pub struct Input {
    pub name: String,
    pub reader: Box<dyn Read + Send>,
    /// A regular file never keeps its reader waiting for a writer.
    pub is_file: bool,
    typed: bool,
}

impl Input {
    /// Opens a file, or standard input for `-`.
    pub fn open(path: &Path) -> Result<Self> {
        if is_dash(path) {
            // A second reader would find it empty, and sign the empty message without a word.
            static TAKEN: AtomicBool = AtomicBool::new(false);
            ensure!(!TAKEN.swap(true, Relaxed), "two inputs cannot both come from standard input");
            let (name, typed) = ("standard input".into(), io::stdin().is_terminal());
            return Ok(Self { name, reader: Box::new(io::stdin()), is_file: false, typed });
        }
        let name = path.display().to_string();
        let file = File::open(path).with_context(|| format!("cannot open {name}"))?;
        let is_file = file.metadata().is_ok_and(|metadata| metadata.is_file());
        Ok(Self { name, reader: Box::new(file), is_file, typed: false })
    }

    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        Self {
            name: "the input".into(),
            reader: Box::new(Cursor::new(bytes)),
            is_file: false,
            typed: false,
        }
    }

    /// A copy of all that it will yield, unless that is more than `limit` bytes.
    pub fn peek_all(&mut self, limit: usize) -> Result<Option<Vec<u8>>> {
        let mut start = Vec::new();
        let read = self.reader.by_ref().take(limit as u64 + 1).read_to_end(&mut start);
        let is_all = read.with_context(|| format!("cannot read {}", self.name))? <= limit;
        let copy = is_all.then(|| start.clone());
        let rest = std::mem::replace(&mut self.reader, Box::new(io::empty()));
        // A terminal would wait for a second end.
        self.reader =
            Box::new(Cursor::new(start).chain(rest.take(if is_all { 0 } else { u64::MAX })));
        Ok(copy)
    }

    /// Honours a byte-order mark. Never for messages: two of them could decode alike.
    pub fn decoded(self) -> Self {
        let mut decoder = DecodeReaderBytesBuilder::new();
        let reader = Box::new(decoder.utf8_passthru(true).strip_bom(true).build(self.reader));
        Self { reader, ..self }
    }

    /// A status line, unless it would get in the way of someone typing.
    pub fn progress(&self, template: &str) -> ProgressBar {
        if self.typed { ProgressBar::hidden() } else { status(template) }
    }

    /// Counts finished lines, unless their results go to a terminal and show that themselves.
    pub fn line_counter(&self) -> ProgressBar {
        if io::stdout().is_terminal() { ProgressBar::hidden() } else { self.progress(LINES_DONE) }
    }

    /// Feeds all of a message to `stream`, in constant memory.
    pub fn hash(self, mut stream: Stream) -> Result<Stream> {
        let progress = self.progress(BYTES_DONE);
        let mut reader = BufReader::with_capacity(256 << 10, progress.wrap_read(self.reader));
        io::copy(&mut reader, &mut stream).with_context(|| format!("cannot read {}", self.name))?;
        Ok(stream)
    }

    /// Reads to the end, or to one byte past `limit` if there is more.
    pub fn read_past(&mut self, limit: usize) -> Result<Zeroizing<Vec<u8>>> {
        // Full size from the start, since growing would leave unwiped copies.
        let mut bytes = Zeroizing::new(Vec::with_capacity(limit + 1));
        let read = self.reader.by_ref().take(limit as u64 + 1).read_to_end(&mut bytes);
        read.with_context(|| format!("cannot read {}", self.name))?;
        Ok(bytes)
    }

    /// Reads to the end, which must come within `limit` bytes.
    pub fn read_all(mut self, limit: usize) -> Result<Zeroizing<Vec<u8>>> {
        let bytes = self.read_past(limit)?;
        ensure!(bytes.len() <= limit, "{} is longer than the limit of {limit} bytes", self.name);
        Ok(bytes)
    }
}

/// Whether a path stands for a standard stream.
pub fn is_dash(path: &Path) -> bool {
    path.as_os_str() == "-"
}
