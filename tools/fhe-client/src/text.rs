//! Text files of any length, read in pieces.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use glovebox_text::Encoding;
use glovebox_wire::Kind;

use crate::failure::{Failure, Result};
use crate::files;
use crate::wording::size;

const PIECE_BYTES: usize = 64 << 10;
const MAX_PIPE_BYTES: u64 = 256_000_000;
pub(crate) const MAX_LINE_BYTES: usize = 64_000_000;

/// A text file that can be read again and again, in memory that does not grow with it.
pub(crate) enum Text {
    File(PathBuf),
    /// A pipe can be read only once, so all of it is kept.
    Held(Vec<u8>),
}

impl Text {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        if !files::is_dash(path) && path.is_file() {
            return Ok(Self::File(path.into()));
        }
        files::read(path, MAX_PIPE_BYTES).map(Self::Held)
    }

    /// The text from its start, in pieces of whole lines that each end in a bare `\n`.
    pub(crate) fn pieces(&self) -> Pieces<'_> {
        let source: io::Result<Box<dyn Read>> = match self {
            Self::File(path) => File::open(path).map(|file| Box::new(file) as _),
            Self::Held(bytes) => Ok(Box::new(&bytes[..])),
        };
        Pieces { source, encoding: None, bytes: Vec::new() }
    }
}

pub(crate) struct Pieces<'a> {
    source: io::Result<Box<dyn Read + 'a>>,
    encoding: Option<Encoding>,
    /// Read, and not yet handed out.
    bytes: Vec<u8>,
}

impl Pieces<'_> {
    /// The next piece, if there is more.
    pub(crate) fn next(&mut self) -> Result<Option<String>> {
        let unreadable = |error: &io::Error| Failure::new(format!("cannot read it: {}", error.kind()));
        let (encoding, end) = loop {
            let source = self.source.as_mut().map_err(|error| unreadable(error))?;
            let wanted = PIECE_BYTES.max(self.bytes.len()) as u64;
            let read =
                source.take(wanted).read_to_end(&mut self.bytes).map_err(|error| unreadable(&error))?;
            let encoding = self.encoding.map_or_else(|| encoding_of(&self.bytes), Ok)?;
            match encoding.last_line_end(&self.bytes) {
                _ if self.bytes.is_empty() => return Ok(None),
                _ if (read as u64) < wanted => break (encoding, self.bytes.len()),
                Some(end) => break (encoding, end),
                None if self.bytes.len() >= MAX_LINE_BYTES => {
                    return Err(Failure::new(format!(
                        "a line is over the limit of {}",
                        size(MAX_LINE_BYTES)
                    )));
                }
                None => {}
            }
        };
        self.encoding = Some(encoding);
        let mut piece =
            encoding.decode(self.bytes.drain(..end).as_slice()).map_err(Failure::new)?.into_owned();
        piece.extend((!piece.ends_with('\n')).then_some('\n'));
        Ok(Some(piece))
    }
}

fn encoding_of(start: &[u8]) -> Result<Encoding> {
    // Messages quote what they cannot use, and that must never be a piece of a key.
    match Kind::of(start) {
        Some(kind) => Err(Failure::new(format!("this is a {kind}, not text"))),
        None => Encoding::of(start).map_err(Failure::new),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_are_whole_lines_wherever_a_read_ends() {
        for (shift, newline) in [(0, "\r\n"), (1, "\r\n"), (2, "\r\n"), (3, "\r\n"), (0, "\r"), (0, "\n")] {
            let text = "x".repeat(shift) + &format!("é{newline}").repeat(PIECE_BYTES / 2);
            for bytes in [text.encode_utf16().flat_map(u16::to_be_bytes).collect(), text.clone().into_bytes()]
            {
                let held = Text::Held(bytes);
                let mut pieces = held.pieces();
                let pieces = Vec::from_iter(std::iter::from_fn(|| pieces.next().unwrap()));
                assert!(pieces.len() > 1 && pieces.concat() == text.replace(newline, "\n"), "{newline:?}");
            }
        }
    }
}
