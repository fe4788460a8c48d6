//! The admin API and web console of simpoll.
