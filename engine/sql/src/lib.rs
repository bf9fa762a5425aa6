//! Spark SQL text, lowered to Connect messages.
