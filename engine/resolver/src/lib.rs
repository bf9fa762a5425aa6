//! Resolves Connect relations to logical plans, by Spark's rules.
