//! A Zstandard decoder for the sandbox, since browsers offer only gzip. Each instance decodes one asset, and frees
//! nothing.

use std::slice;

use zstd::zstd_safe;

#[unsafe(no_mangle)]
pub extern "C" fn allocate(size: usize) -> *mut u8 {
    Box::leak(Box::<[u8]>::new_uninit_slice(size)).as_mut_ptr().cast()
}

/// Returns the address and the size of the content, or null if the frame is damaged.
///
/// # Safety
///
/// `frame` must come from [`allocate`], and its `size` bytes must have been written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn decode(frame: *const u8, size: usize) -> Option<Box<[usize; 2]>> {
    let frame = unsafe { slice::from_raw_parts(frame, size) };
    let mut content = Vec::with_capacity(zstd_safe::get_frame_content_size(frame).ok()?? as usize);
    zstd_safe::decompress(&mut content, frame).ok()?;
    let content = content.leak();
    Some(Box::new([content.as_ptr() as usize, content.len()]))
}
