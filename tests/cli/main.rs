//! The binary, end to end.

mod bad_input;
mod codebooks;
mod docs;
mod outputs;
mod pictures;
mod regions;
mod scratch;
mod stored_files;
mod tables;
