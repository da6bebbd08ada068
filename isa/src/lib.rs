//! AMD GPU instruction tables: encode, decode and print.
