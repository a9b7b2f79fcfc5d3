//! Text as editors, shells and spreadsheets save it. Every reader of a user's text starts here, but that of
//! tokens, which runs in the enclave and wipes its copies.
//!
//! This crate is internal to Glovebox, and any release may change it.

#![forbid(unsafe_code)]

use std::borrow::Cow;

use encoding_rs::{UTF_16BE, UTF_16LE, WINDOWS_1252};

/// Why some bytes are not read as text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages explain the variants")]
pub enum NotText {
    #[error(
        "this is a workbook or an archive, not text; unpack it, or in a spreadsheet program save it as CSV"
    )]
    Archive,
    #[error("this is binary data, not text; if it is compressed, unpack it")]
    Binary,
    #[error("this text is in UTF-32; save it as UTF-8")]
    Utf32,
    #[error("this starts as UTF-16 text, and is damaged or cut short; save it again, as UTF-8")]
    Damaged,
}

/// Decodes a whole file. See [`Encoding::decode`].
pub fn decode(file: &[u8]) -> Result<Cow<'_, str>, NotText> {
    Encoding::of(file)?.decode(file)
}

/// How a file's bytes stand for text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// UTF-8, or else Windows-1252. All code pages agree on ASCII, and so on every number.
    Narrow,
    /// UTF-16, with the low byte first.
    Little,
    /// UTF-16, with the high byte first.
    Big,
}

impl Encoding {
    /// Judges by a file's start, which needs no byte order mark.
    pub fn of(start: &[u8]) -> Result<Self, NotText> {
        let encoding = match start {
            [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => return Err(NotText::Archive),
            [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => return Err(NotText::Utf32),
            [0xff, 0xfe, ..] | [1..=255, 0, ..] => Self::Little,
            [0xfe, 0xff, ..] | [0, 1..=255, ..] => Self::Big,
            _ => Self::Narrow,
        };
        let controls = encoding.units(start).take(1000).filter(|unit| matches!(unit, 0..=8 | 14..=31));
        if controls.count() > 50 { Err(NotText::Binary) } else { Ok(encoding) }
    }

    /// Decodes whole lines. It drops a byte order mark, and turns every line end into `\n`.
    pub fn decode(self, bytes: &[u8]) -> Result<Cow<'_, str>, NotText> {
        let strictly =
            |encoding: &'static encoding_rs::Encoding| match encoding.decode_with_bom_removal(bytes) {
                (text, false) => Ok(text),
                (_, true) => Err(NotText::Damaged),
            };
        let text = match self {
            Self::Little => strictly(UTF_16LE)?,
            Self::Big => strictly(UTF_16BE)?,
            Self::Narrow => {
                let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
                str::from_utf8(bytes)
                    .map_or_else(|_| WINDOWS_1252.decode_without_bom_handling(bytes).0, Cow::from)
            }
        };
        Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text })
    }

    /// The length of the lines that are known to be whole: a last `\r` may yet be followed by `\n`.
    pub fn last_line_end(self, bytes: &[u8]) -> Option<usize> {
        let mut units = self.units(bytes).enumerate().rev().enumerate();
        let (_, (at, _)) =
            units.find(|&(from_end, (_, unit))| unit == 0x0a || unit == 0x0d && from_end > 0)?;
        Some((at + 1) * self.unit_bytes())
    }

    fn unit_bytes(self) -> usize {
        if self == Self::Narrow { 1 } else { 2 }
    }

    fn units(self, bytes: &[u8]) -> impl DoubleEndedIterator<Item = u16> + ExactSizeIterator {
        bytes.chunks_exact(self.unit_bytes()).map(move |unit| match self {
            Self::Narrow => unit[0].into(),
            Self::Little => u16::from_le_bytes([unit[0], unit[1]]),
            Self::Big => u16::from_be_bytes([unit[0], unit[1]]),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn encodings_and_line_ends_read_alike() {
        let wide = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
        let saved: [Vec<u8>; 7] = [
            "é,€\r1,2\r".into(),
            "\u{feff}é,€\r\n1,2\n".into(),
            b"\xe9,\x80\n1,2\n".into(),
            wide("\u{feff}é,€\r\n1,2\r\n", u16::to_le_bytes),
            wide("\u{feff}é,€\n1,2\n", u16::to_be_bytes),
            wide("é,€\n1,2\n", u16::to_le_bytes),
            wide("é,€\n1,2\n", u16::to_be_bytes),
        ];
        for bytes in saved {
            assert_eq!(decode(&bytes).unwrap(), "é,€\n1,2\n", "{bytes:?}");
        }
    }

    #[test]
    fn what_is_not_text_is_named() {
        assert_eq!(decode(&Vec::from_iter((2..=255).cycle().take(1000))), Err(NotText::Binary));
        assert_eq!(decode(b"PK\x03\x04rest"), Err(NotText::Archive));
        assert_eq!(decode(b"\xff\xfe\0\0a\0\0\0"), Err(NotText::Utf32));
        assert_eq!(decode(b"\xff\xfea\0b"), Err(NotText::Damaged));
        assert_eq!(decode(b"\xff\xfe\0\xd8a\0"), Err(NotText::Damaged));
    }
}
