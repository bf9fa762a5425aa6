//! A Spark Connect service: sessions, commands and operations.
