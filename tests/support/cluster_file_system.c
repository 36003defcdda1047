/* Preloaded into the program, this answers as Lustre and NFS do. */
#include <errno.h>
#include <stdio.h>
#include <sys/types.h>

int fallocate(int file, int mode, off_t offset, off_t length) {
  (void)file, (void)mode, (void)offset, (void)length;
  fputs("fallocate refused\n", stderr);
  errno = 524; /* the kernel's own ENOTSUPP */
  return -1;
}

int renameat2(int from_folder, const char* from, int to_folder, const char* to, unsigned flags) {
  (void)from_folder, (void)from, (void)to_folder, (void)to, (void)flags;
  errno = EOPNOTSUPP;
  return -1;
}
