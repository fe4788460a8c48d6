//! SQL storage for simpoll, on SQLite and PostgreSQL.
