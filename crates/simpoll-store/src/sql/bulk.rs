//! Writing many records at once: one statement over arrays in PostgreSQL, and one prepared
//! statement run for each row in SQLite.

use super::{Column, Connection, Db, EachRow, FromRow, Row, Table, Value};
use crate::{Error, Result};

const MANY_ROWS: usize = 100;

impl Db {
    /// Answers with the id that the database gave the record.
    pub(crate) async fn insert<R: Table, Id: FromRow>(&mut self, record: &R) -> Result<Id> {
        let ids = self.insert_rows_returning(std::slice::from_ref(record), "RETURNING id").await?;
        ids.into_iter().next().ok_or_else(|| Error::Statement("no row was inserted".into()))
    }

    /// A first column named `id` is left to the database. `clauses` may hold an `ON CONFLICT`.
    pub(crate) async fn insert_rows<R: Table>(&mut self, rows: &[R], clauses: &str) -> Result<()> {
        self.insert_rows_returning::<R, i64>(rows, clauses).await.map(drop)
    }

    pub(crate) async fn insert_rows_returning<R: Table, T: FromRow>(
        &mut self,
        rows: &[R],
        clauses: &str,
    ) -> Result<Vec<T>> {
        let mut grid = Grid::of(rows.iter());
        // A column that is null throughout costs as much to send as any other.
        let mut written = vec![rows.len() < MANY_ROWS; grid.columns.len()];
        for row in grid.cells.chunks(written.len()) {
            written.iter_mut().zip(row).for_each(|(used, cell)| *used |= *cell != Value::Null);
        }
        written[0] &= grid.columns[0].name != "id";
        grid.keep(&written);
        let source = if self.is_postgres() {
            format!("SELECT * FROM {}", grid.unnest())
        } else {
            format!("VALUES ({})", grid.list(0, |_, number| format!("${number}")))
        };
        let names = grid.list(0, |column, _| column.name.into());
        let sql = format!("INSERT INTO {} ({names}) {source} {clauses}", R::NAME);
        let mut found = Vec::new();
        let mut collect = |row: &mut Row<'_>| T::from_row(row).map(|item| found.push(item));
        self.run_grid(&sql, grid, &mut collect).await?;
        Ok(found)
    }

    /// Writes every column of each record to the row with its key.
    pub(crate) async fn update_rows<R: Table>(&mut self, rows: &[R]) -> Result<u64> {
        self.update_grid(R::NAME, Grid::of(rows.iter())).await
    }

    /// Takes pairs of before and after, and writes only the rows and columns that differ, so that
    /// no index is touched without need. The rows must be locked.
    pub(crate) async fn update_changed<R: Table>(&mut self, pairs: &[(&R, &R)]) -> Result<()> {
        let mut grid = Grid { columns: R::columns(), cells: Vec::new() };
        let mut changed = vec![false; grid.columns.len()];
        let (mut old, mut new) = (Vec::new(), Vec::new());
        for (before, after) in pairs {
            old.clear();
            new.clear();
            before.push_values(&mut old);
            after.push_values(&mut new);
            if old != new {
                (0..changed.len()).for_each(|index| changed[index] |= old[index] != new[index]);
                grid.cells.append(&mut new);
            }
        }
        changed[0] = true;
        grid.keep(&changed);
        self.update_grid(R::NAME, grid).await.map(drop)
    }

    async fn update_grid(&mut self, table: &str, grid: Grid<'_>) -> Result<u64> {
        let key = grid.columns[0].name;
        let sql = if self.is_postgres() {
            let set = grid.list(1, |Column { name, .. }, _| format!("{name} = new.{name}"));
            let names = grid.list(0, |column, _| column.name.into());
            let source = format!("{} AS new ({names})", grid.unnest());
            format!("UPDATE {table} SET {set} FROM {source} WHERE {table}.{key} = new.{key}")
        } else {
            let set = grid.list(1, |column, number| format!("{} = ${number}", column.name));
            format!("UPDATE {table} SET {set} WHERE {key} = $1")
        };
        self.run_grid(&sql, grid, &mut |_| Ok(())).await
    }

    async fn run_grid(&mut self, sql: &str, grid: Grid<'_>, each: EachRow<'_>) -> Result<u64> {
        if grid.cells.is_empty() {
            return Ok(0);
        }
        if grid.cells.iter().any(Value::holds_nul) {
            return Err(Error::NulInText);
        }
        match &mut self.0 {
            Connection::Sqlite(connection) => {
                connection.run(sql, &mut grid.cells.chunks(grid.columns.len()), each)
            }
            Connection::Postgres(connection) => connection.run(sql, &grid.arrays(), each).await,
        }
    }
}

/// The values of some records, row after row.
struct Grid<'a> {
    columns: Vec<Column>,
    cells: Vec<Value<'a>>,
}

impl<'a> Grid<'a> {
    fn of<R: Table + 'a>(rows: impl Iterator<Item = &'a R>) -> Self {
        let mut cells = Vec::new();
        rows.for_each(|row| row.push_values(&mut cells));
        Self { columns: R::columns(), cells }
    }

    fn keep(&mut self, columns: &[bool]) {
        let mut kept = columns.iter().cycle();
        self.columns.retain(|_| kept.next() == Some(&true));
        self.cells.retain(|_| kept.next() == Some(&true));
    }

    /// Joins what `item` makes of each column and its parameter's number.
    fn list(&self, skip: usize, item: impl Fn(&Column, usize) -> String) -> String {
        let numbered = self.columns.iter().zip(1..).skip(skip);
        numbered.map(|(column, number)| item(column, number)).collect::<Vec<_>>().join(", ")
    }

    fn unnest(&self) -> String {
        format!("unnest({})", self.list(0, |column, n| format!("${n}::{}[]", column.sql_type)))
    }

    fn arrays(self) -> Vec<Value<'a>> {
        let width = self.columns.len();
        let height = self.cells.len() / width;
        let mut arrays: Vec<_> = (0..width).map(|_| Vec::with_capacity(height)).collect();
        for (cell, column) in self.cells.into_iter().zip((0..width).cycle()) {
            arrays[column].push(cell);
        }
        arrays.into_iter().map(Value::List).collect()
    }
}
