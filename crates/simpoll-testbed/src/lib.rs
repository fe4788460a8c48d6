//! Throwaway servers for the tests of simpoll.
