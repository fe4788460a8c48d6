//! Spreadsheets and CSV files as people save them, for simpoll.
