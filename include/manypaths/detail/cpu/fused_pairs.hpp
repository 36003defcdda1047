// When g++ 12 vectorises a loop that stores a * b - c beside d * e + f, as a complex product does,
// it fuses them despite -ffp-contract=off (its bug 107647). That would change the bits. So the
// assembler counts those instructions, and a plugin that has any leaves its models' own loops
// scalar.
#pragma once

namespace mp::detail {

#if defined(__x86_64__) && !defined(__clang__) && __GNUC__ == 12
asm(R"(
.pushsection .rodata.mp_fused_pairs, "a"
.Lmp_fused_pairs:
.subsection 1
.byte 0
.popsection
.irp kind, addsub132pd, addsub213pd, addsub231pd, subadd132pd, subadd213pd, subadd231pd, addsub132ps, addsub213ps, addsub231ps, subadd132ps, subadd213ps, subadd231ps
.macro vfm\kind operands:vararg
.pushsection .rodata.mp_fused_pairs, "a"
.byte 1
.popsection
ds vfm\kind \operands
.endm
.endr
)");

inline bool has_fused_pairs() {
  bool found = false;
  asm("movb .Lmp_fused_pairs(%%rip), %0" : "=r"(found));
  return found;
}
#else
inline bool has_fused_pairs() { return false; }
#endif

}  // namespace mp::detail
