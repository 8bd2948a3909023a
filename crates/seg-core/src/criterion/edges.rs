//! The criterion that merges across the weakest edges first.

use super::{Border, Contact, Criterion, Region};

/// The mean edge strength along the shared border. In clustering this is known as average linkage.
#[derive(Debug, Clone)]
pub struct Edges;

impl Criterion for Edges {
    type Border = Contact;
    const HAS_DRIFT: bool = true;

    #[inline(always)]
    fn cost(&self, _: Region, _: Region, border: Contact) -> f64 {
        border.strength()
    }

    /// A region's growth changes no cost but those of the borders that it lengthens.
    fn drift(&self, _: Region, _: Region) -> f64 {
        0.0
    }

    fn height(&self, cost: f64) -> f64 {
        cost
    }

    fn slope(&self, _: Region, _: Contact) -> f64 {
        1.0
    }
}
