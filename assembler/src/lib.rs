//! An assembler for SP3, the language of the amdkfd trap handlers.
