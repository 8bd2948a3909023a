//! Hints to the processor and the kernel. The merge loop waits on memory more than it computes.
#![allow(unsafe_code, reason = "neither hint has a safe form; neither reads or writes memory")]

use crate::Error;

/// The bytes in an ordinary page.
#[cfg(target_os = "linux")]
const PAGE: usize = 4096;
/// The bytes in a huge page. A smaller vector cannot gain from one.
#[cfg(target_os = "linux")]
const HUGE_PAGE: usize = 1 << 21;

/// Starts loading `slice[index]` into the cache. The index need not be in range.
#[inline(always)]
pub(crate) fn prefetch<T>(slice: &[T], index: usize) {
    let address = slice.as_ptr().wrapping_add(index);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, whatever the address, and every x86-64 processor has SSE.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch never faults, whatever the address.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    let _ = address;
}

/// An empty vector for random access, on huge pages where the system offers them.
pub(crate) fn with_huge_pages<T>(capacity: usize) -> Result<Vec<T>, Error> {
    let mut vector = Vec::<T>::new();
    vector.try_reserve_exact(capacity).map_err(|_| Error::Memory)?;
    ask_for_huge_pages(&vector);
    Ok(vector)
}

/// A raster of zeros that threads will fill. Its pages are not touched here, so each thread pays for its own.
pub(crate) fn zeros<T: Copy + Default>(len: usize) -> Vec<T> {
    let vector = vec![T::default(); len];
    ask_for_huge_pages(&vector);
    vector
}

#[allow(clippy::ptr_arg, reason = "the advice covers the spare capacity too")]
fn ask_for_huge_pages<T>(vector: &Vec<T>) {
    let bytes = size_of::<T>() * vector.capacity();
    #[cfg(target_os = "linux")]
    if bytes >= HUGE_PAGE {
        // Whole pages, so that the mapping stays in one piece and can still be grown in place.
        let before = vector.as_ptr() as usize % PAGE;
        let start = vector.as_ptr().cast::<u8>().wrapping_sub(before);
        // SAFETY: this advice changes no contents, and the range lies in pages that the vector occupies.
        unsafe { libc::madvise(start.cast_mut().cast(), before + bytes, libc::MADV_HUGEPAGE) };
    }
    let _ = bytes;
}

/// Makes glibc keep freed memory for the next tile. It hands memory back to the kernel once twice the largest block
/// that it has seen freed is idle, and faulting that in again for each tile takes a fifth of the time.
pub(crate) fn keep_freed_memory() {
    /// The size of the block that is freed. glibc takes no note of blocks from 32 MiB on. The block is never touched,
    /// so it costs nothing.
    const BLOCK: usize = 30 << 20;
    drop(std::hint::black_box(Vec::<u8>::with_capacity(BLOCK)));
}

/// A vector of `len` copies of `value`, on huge pages where the system offers them.
pub(crate) fn filled<T: Clone>(value: T, len: usize) -> Result<Vec<T>, Error> {
    let mut vector = with_huge_pages(len)?;
    vector.resize(len, value);
    Ok(vector)
}

/// Grows a store by a quarter once it is nearly full. Left to itself it would double, and abort if it could not.
pub(crate) fn make_room<T>(store: &mut Vec<T>) -> Result<(), Error> {
    let is_nearly_full = store.capacity() - store.len() < store.len() / 8;
    store.try_reserve_exact(if is_nearly_full { store.len() / 4 } else { 0 }).map_err(|_| Error::Memory)
}
