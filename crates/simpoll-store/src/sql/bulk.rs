//! Writing many records at once: one statement over arrays in PostgreSQL, and one prepared
//! statement run for each row in SQLite.

use super::{Connection, Db, EachRow, FromRow, Row, Table, Value, grid::Grid};
use crate::{Error, Result};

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
        let mut grid = Grid::of(rows);
        let has_id = grid.columns[0].name == "id";
        grid.keep(|index| index > 0 || !has_id);
        let values = grid.expressions(self.is_postgres()).join(", ");
        let source = if self.is_postgres() {
            format!("SELECT {values} FROM {}", grid.source())
        } else {
            format!("VALUES ({values})")
        };
        let names = grid.columns.iter().map(|column| column.name).collect::<Vec<_>>().join(", ");
        let sql = format!("INSERT INTO {} ({names}) {source} {clauses}", R::NAME);
        let mut found = Vec::new();
        let mut collect = |row: &mut Row<'_>| T::from_row(row).map(|item| found.push(item));
        self.run_grid(&sql, grid, &mut collect).await?;
        Ok(found)
    }

    /// Writes every column of each record to the row with its key.
    pub(crate) async fn update_rows<R: Table>(&mut self, rows: &[R]) -> Result<u64> {
        self.update_grid(R::NAME, Grid::of(rows)).await
    }

    /// Takes pairs of before and after, and writes only the rows and columns that differ, so that
    /// no index is touched without need. The rows must be locked.
    pub(crate) async fn update_changed<R: Table>(&mut self, pairs: &[(&R, &R)]) -> Result<()> {
        let mut grid = Grid::new::<R>();
        let mut changed = vec![false; grid.columns.len()];
        let (mut old, mut new) = (Vec::new(), Vec::new());
        for (before, after) in pairs {
            old.clear();
            new.clear();
            before.push_values(&mut old);
            after.push_values(&mut new);
            if old != new {
                (0..changed.len()).for_each(|index| changed[index] |= old[index] != new[index]);
                grid.push(&mut new);
            }
        }
        grid.keep(|index| index == 0 || changed[index]);
        self.update_grid(R::NAME, grid).await.map(drop)
    }

    async fn update_grid(&mut self, table: &str, grid: Grid<'_>) -> Result<u64> {
        let key = grid.columns[0].name;
        let values = grid.columns.iter().zip(grid.expressions(self.is_postgres())).skip(1);
        let set: Vec<_> =
            values.map(|(column, value)| format!("{} = {value}", column.name)).collect();
        let set = set.join(", ");
        let sql = if self.is_postgres() {
            format!(
                "UPDATE {table} SET {set} FROM {} WHERE {table}.{key} = new.{key}",
                grid.source()
            )
        } else {
            format!("UPDATE {table} SET {set} WHERE {key} = $1")
        };
        self.run_grid(&sql, grid, &mut |_| Ok(())).await
    }

    async fn run_grid(&mut self, sql: &str, grid: Grid<'_>, each: EachRow<'_>) -> Result<u64> {
        if grid.rows == 0 {
            return Ok(0);
        }
        if grid.values.iter().flatten().any(Value::holds_nul) {
            return Err(Error::NulInText);
        }
        match &mut self.0 {
            Connection::Sqlite(connection) => connection.run(sql, &grid.values, grid.rows, each),
            Connection::Postgres(connection) => {
                connection.run(sql, &grid.into_parameters(), each).await
            }
        }
    }
}
