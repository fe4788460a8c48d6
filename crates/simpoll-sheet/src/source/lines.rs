//! The lines of a text file, whatever its encoding and line ends.

use std::{
    collections::VecDeque,
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek},
};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use crate::limits;

const CHUNK_BYTES: usize = 64 << 10;

/// Lines without their ends, which can be looked at before they are taken.
pub struct Lines<'a> {
    text: BufReader<DecodeReaderBytes<&'a File, Vec<u8>>>,
    ahead: VecDeque<String>,
    /// The last line ended in a carriage return, so a line feed next belongs to it.
    after_return: bool,
}

impl<'a> Lines<'a> {
    pub fn new(mut file: &'a File) -> io::Result<Self> {
        let encoding = guess_encoding(file)?;
        file.rewind()?;
        let decoder =
            DecodeReaderBytesBuilder::new().encoding(Some(encoding)).bom_override(true).build(file);
        let text = BufReader::with_capacity(CHUNK_BYTES, decoder);
        Ok(Self { text, ahead: VecDeque::new(), after_return: false })
    }

    /// The line that many after the next. One over the limit is cut short, but is still over it.
    pub fn peek(&mut self, distance: usize) -> io::Result<Option<&str>> {
        while self.ahead.len() <= distance {
            match self.read_line()? {
                Some(line) => self.ahead.push_back(line),
                None => return Ok(None),
            }
        }
        Ok(Some(&self.ahead[distance]))
    }

    /// Moves past lines that have been looked at.
    pub fn consume(&mut self, lines: usize) {
        self.ahead.drain(..lines);
    }

    fn read_line(&mut self) -> io::Result<Option<String>> {
        if self.after_return && self.text.fill_buf()?.first() == Some(&b'\n') {
            self.text.consume(1);
        }
        let mut line = Vec::new();
        loop {
            let chunk = self.text.fill_buf()?;
            if chunk.is_empty() && line.is_empty() {
                return Ok(None);
            }
            let end = chunk.iter().position(|&byte| byte == b'\n' || byte == b'\r');
            let length = end.unwrap_or(chunk.len());
            if line.len() <= limits::ROW_BYTES {
                line.extend_from_slice(&chunk[..length]);
            }
            self.after_return = chunk.get(length) == Some(&b'\r');
            self.text.consume(length + usize::from(end.is_some()));
            if end.is_some() || length == 0 {
                let cut_mid_character = |error: std::string::FromUtf8Error| {
                    String::from_utf8_lossy(error.as_bytes()).into_owned()
                };
                return Ok(Some(String::from_utf8(line).unwrap_or_else(cut_mid_character)));
            }
        }
    }
}

/// The first character that is not ASCII may come a million rows in, so the sample starts there.
fn guess_encoding(file: &File) -> io::Result<&'static Encoding> {
    let mut bytes = BufReader::with_capacity(CHUNK_BYTES, file);
    if let Some(utf16) = utf16_without_mark(bytes.fill_buf()?) {
        return Ok(utf16);
    }
    while let chunk @ [_, ..] = bytes.fill_buf()?
        && chunk.is_ascii()
    {
        let length = chunk.len();
        bytes.consume(length);
    }
    let mut sample = Vec::new();
    bytes.take(2 * CHUNK_BYTES as u64).read_to_end(&mut sample)?;
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&sample, false);
    // A few Chinese characters fit many encodings, and GBK is by far the likeliest here.
    Ok(detector.guess(Some(b"cn"), Utf8Detection::Allow))
}

/// A table is mostly digits, and in UTF-16 each of them has a zero byte on the same side.
fn utf16_without_mark(start: &[u8]) -> Option<&'static Encoding> {
    let is_mostly_zero = |side: usize| {
        let pairs = start.chunks_exact(2);
        pairs.filter(|pair| pair[side] == 0 && pair[1 - side] != 0).count() > start.len() / 8
    };
    [encoding_rs::UTF_16BE, encoding_rs::UTF_16LE]
        .into_iter()
        .enumerate()
        .find_map(|(side, encoding)| is_mostly_zero(side).then_some(encoding))
}
