//! What ran: plans, tasks and timings, as plain data.
