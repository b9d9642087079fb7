//! What `davit test` adds to the simulator's scenarios: a real API server, reports, and updates to their files.

mod outline;
pub mod real;
pub mod report;
pub mod revise;
