//! Rust values as column values.

use std::borrow::Cow;

use chrono::{DateTime, NaiveDate};
use simpoll_core::{AccountName, Iccid, RealName, Tags, Time};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value<'a> {
    Null,
    Bool(bool),
    Integer(i64),
    Real(f64),
    Text(Cow<'a, str>),
    Time(Time),
    /// For `= ANY($1)`.
    List(Vec<Value<'a>>),
}

pub(crate) trait Param: Sync {
    fn to_value(&self) -> Value<'_>;
}

/// A type that fills one column.
pub(crate) trait Field: Param + Send + Sized {
    /// Its name in PostgreSQL.
    const SQL_TYPE: &'static str;

    fn from_value(value: Value<'_>) -> Option<Self>;
}

/// Declares how a type is written, and the patterns by which it is read.
macro_rules! field {
    ($type:ty as $sql_type:literal, |$own:ident| $write:expr, $($stored:pat => $read:expr),+) => {
        impl $crate::sql::Param for $type {
            fn to_value(&self) -> $crate::sql::Value<'_> {
                let $own = self;
                $write
            }
        }

        impl $crate::sql::Field for $type {
            const SQL_TYPE: &'static str = $sql_type;

            fn from_value(value: $crate::sql::Value<'_>) -> Option<Self> {
                match value {
                    $($stored => $read,)+
                    _ => None,
                }
            }
        }
    };
}

/// Stores ids as integers.
macro_rules! id_fields {
    ($($type:path),+) => {$(
        field!($type as "BIGINT", |id| $crate::sql::Value::Integer(id.0),
            $crate::sql::Value::Integer(id) => Some($type(id)));
    )+};
}

/// Stores enums by the names that `strum` gives them.
macro_rules! name_fields {
    ($($type:ty),+) => {$(
        field!($type as "TEXT", |own| $crate::sql::Value::Text(<&str>::from(own).into()),
            $crate::sql::Value::Text(name) => name.parse().ok());
    )+};
}

/// Stores values as JSON text.
macro_rules! json_fields {
    ($($type:ty),+) => {$(
        field!($type as "TEXT",
            |own| $crate::sql::Value::Text(
                serde_json::to_string(own).expect("stored types have only text as keys").into()
            ),
            $crate::sql::Value::Text(json) => serde_json::from_str(&json).ok());
    )+};
}

field!(i64 as "BIGINT", |own| Value::Integer(*own), Value::Integer(number) => Some(number));
field!(i32 as "BIGINT", |own| Value::Integer((*own).into()),
    Value::Integer(number) => number.try_into().ok());
field!(u32 as "BIGINT", |own| Value::Integer((*own).into()),
    Value::Integer(number) => number.try_into().ok());
field!(u16 as "BIGINT", |own| Value::Integer((*own).into()),
    Value::Integer(number) => number.try_into().ok());
field!(u8 as "BIGINT", |own| Value::Integer((*own).into()),
    Value::Integer(number) => number.try_into().ok());
field!(f64 as "FLOAT8", |own| Value::Real(*own), Value::Real(number) => Some(number));
field!(bool as "BOOLEAN", |own| Value::Bool(*own),
    Value::Bool(flag) => Some(flag), Value::Integer(number) => Some(number != 0));
field!(String as "TEXT", |own| Value::Text(own.into()), Value::Text(text) => Some(text.into()));
field!(Time as "TIMESTAMPTZ", |own| Value::Time(*own), Value::Time(time) => Some(time),
    Value::Text(text) => DateTime::parse_from_rfc3339(&text).ok().map(|time| time.to_utc()));
field!(NaiveDate as "TEXT", |own| Value::Text(own.to_string().into()),
    Value::Text(text) => text.parse().ok());
field!(Iccid as "TEXT", |own| Value::Text(own.as_str().into()),
    Value::Text(text) => Some(Iccid::from_stored(&text)));
field!(AccountName as "TEXT", |own| Value::Text(own.as_str().into()),
    Value::Text(text) => Some(AccountName::from_stored(&text)));
field!(Tags as "TEXT", |own| Value::Text(own.to_string().into()),
    Value::Text(text) => Some(Tags::from_stored(&text)));
field!(RealName as "BIGINT", |own| Value::Integer((*own).into()),
    Value::Integer(number) => number.try_into().ok());
json_fields!(serde_json::Value);

impl Value<'_> {
    pub(super) fn holds_nul(&self) -> bool {
        match self {
            Value::Text(text) => text.contains('\0'),
            Value::List(values) => values.iter().any(Value::holds_nul),
            _ => false,
        }
    }
}

impl Param for str {
    fn to_value(&self) -> Value<'_> {
        Value::Text(self.into())
    }
}

impl<T: Param + ?Sized> Param for &T {
    fn to_value(&self) -> Value<'_> {
        T::to_value(self)
    }
}

impl<T: Param + ?Sized> Param for Box<T> {
    fn to_value(&self) -> Value<'_> {
        T::to_value(self)
    }
}

impl<T: Param> Param for [T] {
    fn to_value(&self) -> Value<'_> {
        Value::List(self.iter().map(T::to_value).collect())
    }
}

impl<T: Param> Param for Option<T> {
    fn to_value(&self) -> Value<'_> {
        self.as_ref().map_or(Value::Null, T::to_value)
    }
}

impl<T: Field> Field for Option<T> {
    const SQL_TYPE: &'static str = T::SQL_TYPE;

    fn from_value(value: Value<'_>) -> Option<Self> {
        match value {
            Value::Null => Some(None),
            value => T::from_value(value).map(Some),
        }
    }
}
