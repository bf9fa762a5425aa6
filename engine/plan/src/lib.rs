//! Logical and physical plans: the optimiser, the planner and explain.
