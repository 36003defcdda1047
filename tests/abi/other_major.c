/* A plugin of a later major version. Compiling it also shows that the header is C. */
#include <manypaths/abi.h>

const mp_plugin* manypaths_plugin(void) {
  static const mp_plugin table = {.size = sizeof table, .abi_major = MP_ABI_MAJOR + 1};
  return &table;
}
