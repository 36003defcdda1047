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
