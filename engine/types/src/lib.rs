//! Spark's types, values, errors and settings, and their Arrow forms.
