//! Structs as rows.

use super::{Field, Value};
use crate::{Error, Result};

/// A row that is read from left to right.
pub(crate) struct Row<'a> {
    cells: &'a dyn Cells,
    next: usize,
}

pub(super) trait Cells {
    fn cell(&self, index: usize) -> Result<Value<'_>>;
}

/// A field, a record, or a tuple of these.
pub(crate) trait FromRow: Send + Sized {
    fn from_row(row: &mut Row<'_>) -> Result<Self>;
}

#[derive(Clone, Copy)]
pub(crate) struct Column {
    pub name: &'static str,
    pub sql_type: &'static str,
}

/// A field fills the column of its name. A record fills the columns of its own fields.
pub(crate) trait Columns: FromRow + Sync {
    fn describe(name: &'static str, columns: &mut Vec<Column>);

    fn push_values<'a>(&'a self, values: &mut Vec<Value<'a>>);

    fn columns() -> Vec<Column> {
        let mut columns = Vec::new();
        Self::describe("", &mut columns);
        columns
    }

    /// The columns, as a select list.
    fn names() -> String {
        Self::columns().iter().map(|column| column.name).collect::<Vec<_>>().join(", ")
    }
}

/// A record whose first column is its table's key.
pub(crate) trait Table: Columns {
    const NAME: &'static str;

    fn select(clauses: &str) -> String {
        format!("SELECT {} FROM {} {clauses}", Self::names(), Self::NAME)
    }
}

/// Maps a struct's fields to the columns of the same names.
macro_rules! record {
    ($type:ident $(in $table:literal)? { $($field:ident),+ $(,)? }) => {
        impl $crate::sql::FromRow for $type {
            fn from_row(row: &mut $crate::sql::Row<'_>) -> $crate::Result<Self> {
                Ok(Self { $($field: $crate::sql::FromRow::from_row(row)?),+ })
            }
        }

        impl $crate::sql::Columns for $type {
            fn describe(_: &'static str, columns: &mut Vec<$crate::sql::Column>) {
                $($crate::sql::Column::describe(|own: &Self| &own.$field, stringify!($field), columns);)+
            }

            fn push_values<'a>(&'a self, values: &mut Vec<$crate::sql::Value<'a>>) {
                $($crate::sql::Columns::push_values(&self.$field, values);)+
            }
        }

        $(impl $crate::sql::Table for $type {
            const NAME: &'static str = $table;
        })?
    };
}

impl Column {
    /// The accessor only lends its type.
    pub(crate) fn describe<R, T: Columns>(
        _: fn(&R) -> &T,
        name: &'static str,
        all: &mut Vec<Self>,
    ) {
        T::describe(name, all);
    }
}

impl<'a> Row<'a> {
    pub(super) fn new(cells: &'a dyn Cells) -> Self {
        Self { cells, next: 0 }
    }

    pub(super) fn next_value(&mut self) -> Result<Value<'a>> {
        self.next += 1;
        self.cells.cell(self.next - 1)
    }
}

impl<T: Field> FromRow for T {
    fn from_row(row: &mut Row<'_>) -> Result<Self> {
        T::from_value(row.next_value()?).ok_or_else(|| {
            Error::Statement(format!("column {} is no {}", row.next, std::any::type_name::<T>()))
        })
    }
}

impl<T: Field> Columns for T {
    fn describe(name: &'static str, columns: &mut Vec<Column>) {
        columns.push(Column { name, sql_type: T::SQL_TYPE });
    }

    fn push_values<'a>(&'a self, values: &mut Vec<Value<'a>>) {
        values.push(self.to_value());
    }
}

macro_rules! tuple_rows {
    ($(($($part:ident),+))+) => {$(
        impl<$($part: FromRow),+> FromRow for ($($part,)+) {
            fn from_row(row: &mut Row<'_>) -> Result<Self> {
                Ok(($($part::from_row(row)?,)+))
            }
        }
    )+};
}

tuple_rows!((A, B)(A, B, C)(A, B, C, D)(A, B, C, D, E));
