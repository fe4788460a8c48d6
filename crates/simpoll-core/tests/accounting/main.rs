//! Usage accounting: worked examples, and months of simulated time against a separate model.

mod books;
mod examples;
mod model;
mod months;
