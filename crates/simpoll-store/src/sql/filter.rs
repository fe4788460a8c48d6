//! Conditions that a caller may leave out.

use super::{Param, Value};

/// ` AND column = $n` for each value that is not null, which it adds to `params`. A condition that
/// is left out must not be in the statement at all, or its kept plan could use no index.
pub(crate) fn and_equal<'a>(
    wanted: &[(&str, &'a dyn Param)],
    params: &mut Vec<&'a dyn Param>,
) -> String {
    let mut conditions = String::new();
    for &(column, value) in wanted.iter().filter(|(_, value)| value.to_value() != Value::Null) {
        params.push(value);
        conditions += &format!(" AND {column} = ${}", params.len());
    }
    conditions
}
