//! The loops and operations of simpoll.
