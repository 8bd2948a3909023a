//! The three methods against naive references, and on inputs that break other tools.

mod hard_cases;
mod kinds;
mod naive;
mod properties;
