//! A carrier simulator for simpoll.
