// MP_FOR_EACH(F, a, b, ...) expands to F(a) F(b) ..., for up to 256 arguments.
#pragma once

// A macro cannot call itself, so each call is deferred, and the rescans below resume it.
#define MP_RESCAN_4(...) MP_RESCAN_3(MP_RESCAN_3(MP_RESCAN_3(MP_RESCAN_3(__VA_ARGS__))))
#define MP_RESCAN_3(...) MP_RESCAN_2(MP_RESCAN_2(MP_RESCAN_2(MP_RESCAN_2(__VA_ARGS__))))
#define MP_RESCAN_2(...) MP_RESCAN_1(MP_RESCAN_1(MP_RESCAN_1(MP_RESCAN_1(__VA_ARGS__))))
#define MP_RESCAN_1(...) MP_RESCAN_0(MP_RESCAN_0(MP_RESCAN_0(MP_RESCAN_0(__VA_ARGS__))))
#define MP_RESCAN_0(...) __VA_ARGS__
#define MP_NO_ARGUMENTS ()
#define MP_DEFERRED_APPLY() MP_APPLY
#define MP_APPLY(F, first, ...) \
  F(first) __VA_OPT__(MP_DEFERRED_APPLY MP_NO_ARGUMENTS(F, __VA_ARGS__))

#define MP_FOR_EACH(F, ...) __VA_OPT__(MP_RESCAN_4(MP_APPLY(F, __VA_ARGS__)))

// A(x, y) for an argument (x, y), and B(x) for a bare x. The probe expands only before a
// parenthesis.
#define MP_IF_PARENTHESISED(argument, A, B) \
  MP_THIRD(MP_PROBE argument, MP_UNPACKED, MP_AS_IT_IS, ~)(argument, A, B)
#define MP_PROBE(...) ~, ~
#define MP_THIRD(...) MP_THIRD_OF(__VA_ARGS__)
#define MP_THIRD_OF(first, second, third, ...) third
#define MP_UNPACKED(argument, A, B) A argument
#define MP_AS_IT_IS(argument, A, B) B(argument)
