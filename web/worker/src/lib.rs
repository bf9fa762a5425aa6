//! The driver and executor web workers.
