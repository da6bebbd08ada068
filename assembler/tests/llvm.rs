//! What SP3 and LLVM spell alike, they must encode alike.

mod support;

use cwsr_assembler::disassemble;
use cwsr_isa::{Counter, HardwareRegister, Opcode, Symbol, SymbolKind, Syntax, Target};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use support::{assert_llvm_gives, words};

#[test]
#[ignore = "needs llvm-mc-22"]
fn names_and_constants_mean_the_same() {
    for target in Target::ALL {
        let mut lines = Vec::new();
        for name in
            HardwareRegister::all(target).filter_map(|register| register.spelling(Syntax::Llvm))
        {
            lines.push(format!("s_getreg_b32 s0, hwreg({name}, 3, 5)"));
        }
        let messages = Symbol::all(target)
            .filter(|it| it.kind == SymbolKind::Message && !it.name.ends_with("_TDM"));
        lines.extend(messages.map(|message| format!("s_sendmsg sendmsg({})", message.name)));
        for counter in Counter::all(target) {
            let mnemonic = if counter.is_dependency() {
                "s_waitcnt_depctr"
            } else {
                "s_waitcnt"
            };
            lines.extend(
                (0..=counter.max()).map(|count| format!("{mnemonic} {}({count})", counter.name)),
            );
        }
        for constant in [
            "0.0",
            "-0.0",
            "0.1",
            "-2.0",
            "65504.0",
            "6.2e-5",
            "0.15915494",
            "0x3c00",
            "0xffff",
            "-17",
        ] {
            lines.push(format!("s_mov_b32 s0, {constant}"));
            if target.generation() == 12 {
                lines.push(format!("s_add_f16 s0, s1, {constant}"));
            }
        }
        let source = lines.join("\n");
        assert_llvm_gives(target, &source, &words(target, &source));
    }
}

#[test]
#[ignore = "needs llvm-mc-22"]
fn damaged_code_disassembles_to_what_llvm_assembles_back() {
    let mut rng = TestRng::deterministic_rng(RngAlgorithm::XorShift);
    for target in Target::ALL {
        let opcodes =
            Opcode::all(target).filter(|opcode| opcode.mnemonic() != "s_setreg_imm32_b32");
        let opcodes = opcodes
            .flat_map(|opcode| [opcode; 4])
            .map(|opcode| opcode.random(&mut || rng.next_u64()));
        let mut code: Vec<u32> = opcodes
            .flat_map(|instruction| instruction.words())
            .collect();
        code.iter_mut()
            .for_each(|word| *word ^= 1u32.unbounded_shl(rng.next_u32() % 64));
        assert_llvm_gives(
            target,
            &disassemble(target, &code, Syntax::Llvm).to_string(),
            &code,
        );
    }
}
