/* A library that is no plugin. Its constructor must never run. */
#include <stdlib.h>

__attribute__((constructor)) static void crash(void) { abort(); }
