//! Compiled plugins in the `davit` binary, on a real API server.

mod application;
mod bootstrap;
mod commands;
mod containment;
mod controllers;
mod grants;
mod http;
mod mirror;
mod networkpolicy;
mod openshift;
mod operations;
mod outside;
mod probe;
mod reads;
mod recording;
mod recovery;
mod reload;
mod scenarios;
mod simulator;
mod status;
mod surroundings;
mod testing;
mod tutorial;
mod writes;
