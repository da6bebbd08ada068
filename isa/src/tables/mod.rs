//! The instruction tables, with one row for each instruction.
//!
//! A row gives LLVM's name, the opcode in each generation and the operands. A name has several
//! rows where its operands changed. Every VOP1, VOP2 and VOPC row also stands for its VOP3 form.

mod compare;
mod flat;
mod lds;
mod notation;
mod renamed;
mod scalar;
mod scalar_memory;
mod vector;
mod vector_memory;

pub(crate) use renamed::RENAMED;

use crate::format::Format;
use crate::row::Row;

pub(crate) static TABLES: [(Format, &[Row]); 15] = [
    (Format::Sop1, scalar::SOP1),
    (Format::Sop2, scalar::SOP2),
    (Format::Sopk, scalar::SOPK),
    (Format::Sopc, scalar::SOPC),
    (Format::Sopp, scalar::SOPP),
    (Format::Smem, scalar_memory::SMEM),
    (Format::Vop1, vector::VOP1),
    (Format::Vop2, vector::VOP2),
    (Format::Vopc, compare::VOPC),
    (Format::Vop3, vector::VOP3),
    (Format::Ds, lds::DS),
    (Format::Buffer, vector_memory::BUFFER),
    (Format::Flat, flat::FLAT),
    (Format::Global, vector_memory::GLOBAL),
    (Format::Scratch, vector_memory::SCRATCH),
];
