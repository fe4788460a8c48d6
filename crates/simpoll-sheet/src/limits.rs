//! How much a file may hold.

/// Bytes in a file.
pub const FILE_BYTES: u64 = 4 << 30;

/// Rows in a workbook, over all its sheets, or lines in a text file. Empty ones do not count.
pub const ROWS: u64 = 20_000_000;

/// Columns in a row, as in Excel.
pub const COLUMNS: usize = 16_384;

/// Bytes in a cell that is read.
pub const CELL_BYTES: usize = 8 << 10;

/// Bytes in a row.
pub const ROW_BYTES: usize = 256 << 10;

/// Lines that a row of a text file may span, through line breaks in quoted cells.
pub const LINES_IN_A_ROW: usize = 200;

/// The header is among this many of a sheet's first rows, not counting empty ones.
pub const HEADER_SEARCH_ROWS: usize = 100;

/// Bytes that an XLSX file may unpack to.
pub const UNPACKED_BYTES: u64 = 16 << 30;

/// How many times its own size an XLSX file may unpack to. Real ones reach about 30.
pub const UNPACKED_RATIO: u64 = 200;

/// Bytes of an XLSX file's shared texts and styles, which unlike its rows are held in memory.
pub const SHARED_BYTES: u64 = 256 << 20;

/// Bytes in an XLS file, which is read whole.
pub const XLS_BYTES: u64 = 64 << 20;

/// Cells in the rectangles that an XLS file's sheets use, empty ones included.
pub const XLS_CELLS: usize = 8_000_000;
