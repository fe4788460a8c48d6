//! Many records, column by column.
//!
//! In a large batch most columns hold one value throughout. That value is kept and sent only once,
//! which spares the database more work than anything else about a bulk write.

use super::{Column, Table, Value};

/// Smaller batches send every value, since each mix of columns is a statement to be planned.
const MANY_ROWS: usize = 100;

pub(super) struct Grid<'a> {
    pub columns: Vec<Column>,
    /// For each column, either a value for each row, or one for them all.
    pub values: Vec<Vec<Value<'a>>>,
    pub rows: usize,
}

impl<'a> Grid<'a> {
    pub fn new<R: Table>() -> Self {
        let columns = R::columns();
        Self { values: vec![Vec::new(); columns.len()], columns, rows: 0 }
    }

    pub fn of<R: Table>(records: &'a [R]) -> Self {
        let (mut grid, mut row) = (Self::new::<R>(), Vec::new());
        for record in records {
            record.push_values(&mut row);
            grid.push(&mut row);
        }
        grid
    }

    /// Leaves `row` empty.
    pub fn push(&mut self, row: &mut Vec<Value<'a>>) {
        for (values, value) in self.values.iter_mut().zip(row.drain(..)) {
            match &values[..] {
                [only] if *only == value => continue,
                [only] => *values = vec![only.clone(); self.rows],
                _ => {}
            }
            values.push(value);
        }
        self.rows += 1;
    }

    pub fn keep(&mut self, is_kept: impl Fn(usize) -> bool) {
        let all = self.columns.drain(..).zip(self.values.drain(..)).enumerate();
        let kept = all.filter_map(|(index, column)| is_kept(index).then_some(column));
        (self.columns, self.values) = kept.unzip();
    }

    /// For each column, the expression that stands for its value in a statement.
    pub fn expressions(&self, is_postgres: bool) -> Vec<String> {
        let expression = |(index, Column { name, sql_type }): (usize, &Column)| match is_postgres {
            true if self.is_array(index) => format!("new.{name}"),
            true => format!("${}::{sql_type}", index + 1),
            false => format!("${}", index + 1),
        };
        self.columns.iter().enumerate().map(expression).collect()
    }

    /// The table `new`, which PostgreSQL makes of the arrays.
    pub fn source(&self) -> String {
        let arrays = self.columns.iter().enumerate().filter(|(index, _)| self.is_array(*index));
        let (arrays, names): (Vec<_>, Vec<_>) = arrays
            .map(|(index, column)| (format!("${}::{}[]", index + 1, column.sql_type), column.name))
            .unzip();
        format!("unnest({}) AS new ({})", arrays.join(", "), names.join(", "))
    }

    /// PostgreSQL's parameters.
    pub fn into_parameters(mut self) -> Vec<Value<'a>> {
        let parameter = |index| {
            let mut values = std::mem::take(&mut self.values[index]);
            if !is_array(index, values.len(), self.rows) {
                return values.remove(0);
            }
            values.resize(self.rows, values[0].clone());
            Value::List(values)
        };
        (0..self.columns.len()).map(parameter).collect()
    }

    fn is_array(&self, index: usize) -> bool {
        is_array(index, self.values[index].len(), self.rows)
    }
}

/// The first column always is, or there might be none to give the number of rows.
fn is_array(index: usize, values: usize, rows: usize) -> bool {
    index == 0 || values > 1 || rows < MANY_ROWS
}
