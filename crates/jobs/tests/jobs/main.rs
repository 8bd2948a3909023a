//! The jobs, through their Rust interface.

mod damaged;
mod opening;
mod plans;
mod readers;
mod support;
