//! What the readers report of files that the tests write.

mod rasters;
mod shapes;
mod tables;
