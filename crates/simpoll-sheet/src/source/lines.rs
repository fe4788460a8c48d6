//! The lines of a text file, whatever its encoding and line ends.

use std::{
    collections::VecDeque,
    fs::File,
    io::{self, BufRead, Seek},
};

use super::encoding::decoded;
use crate::limits;

/// Lines without their ends, which can be looked at before they are taken.
pub struct Lines<'a> {
    text: Box<dyn BufRead + 'a>,
    ahead: VecDeque<String>,
    /// The last line ended in a carriage return, so a line feed next belongs to it.
    after_return: bool,
}

/// How many of a file's lines are not empty. It leaves the file at its start.
pub fn count_filled(mut file: &File) -> io::Result<u64> {
    let (mut text, mut count, mut in_line) = (decoded(file)?, 0, false);
    while let chunk @ [_, ..] = text.fill_buf()? {
        for byte in chunk {
            let was_in_line = std::mem::replace(&mut in_line, !matches!(byte, b'\n' | b'\r'));
            count += u64::from(in_line && !was_in_line);
        }
        let length = chunk.len();
        text.consume(length);
    }
    file.rewind()?;
    Ok(count)
}

impl<'a> Lines<'a> {
    pub fn new(file: &'a File) -> io::Result<Self> {
        let text = Box::new(decoded(file)?);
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
