//! Messages between the page, the sandbox and its workers.
