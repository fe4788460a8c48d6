//! Watches IoT SIM fleets: real-name status, data usage, stop and resume.
