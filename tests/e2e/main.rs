//! Compiled plugins in the `davit` binary, on a real API server.

mod networkpolicy;
mod status;
