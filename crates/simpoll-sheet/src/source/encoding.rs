//! Text in whatever encoding it was saved in.

use std::{
    io::{self, BufRead, BufReader, Read, Seek},
    path::Path,
};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

const CHUNK_BYTES: usize = 64 << 10;

/// A whole text file, such as a config file, without its byte order mark.
pub fn read_text(path: &Path) -> io::Result<String> {
    let bytes = std::fs::read(path)?;
    io::read_to_string(decoded(io::Cursor::new(bytes))?)
}

/// As UTF-8. Bytes that are not text become U+FFFD.
pub fn decoded(mut file: impl Read + Seek) -> io::Result<impl BufRead> {
    let encoding = guess_encoding(&mut file)?;
    file.rewind()?;
    let decoder =
        DecodeReaderBytesBuilder::new().encoding(Some(encoding)).bom_override(true).build(file);
    Ok(BufReader::with_capacity(CHUNK_BYTES, decoder))
}

/// The first character that is not ASCII may come a million rows in, so the sample starts there.
fn guess_encoding(file: impl Read) -> io::Result<&'static Encoding> {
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
