//! Tests of the optimiser, the planner and explain.
