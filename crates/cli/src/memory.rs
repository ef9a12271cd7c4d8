//! Asking Linux for huge pages behind large blocks, which most distributions hand out only on request.
//!
//! State tables, matrices and answer tables are read at random, so with small pages much of their time goes to page
//! faults and to misses in the address cache. Huge pages took an eighth off the best of six runs, both on a chain of two
//! million states and on a points-to analysis.

use std::alloc::{GlobalAlloc, Layout, System};

/// The least size of a block for which huge pages waste little.
const LARGE: usize = 4 << 20;
const PAGE: usize = 4096;

#[global_allocator]
static ALLOCATOR: HugePages = HugePages;

struct HugePages;

#[inline]
fn advised(block: *mut u8, size: usize) -> *mut u8 {
    if size >= LARGE && !block.is_null() {
        // The whole of the block's mapping is named, since a mapping that is split can no longer grow in place.
        let skew = block.addr() % PAGE;
        // SAFETY: this advice changes no content, and the range has only pages that the block lies in. It may fail.
        unsafe { libc::madvise(block.wrapping_sub(skew).cast(), size + skew, libc::MADV_HUGEPAGE) };
    }
    block
}

// SAFETY: every call is passed on unchanged to the system's allocator.
unsafe impl GlobalAlloc for HugePages {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        advised(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        advised(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        advised(unsafe { System.realloc(block, layout, size) }, size)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the same contract.
        unsafe { System.dealloc(block, layout) }
    }
}
