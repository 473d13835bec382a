// A system call of 32-bit x86, where the numbers differ from those that a filter for x86-64 knows.
#define _GNU_SOURCE
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

int chmod32(const char *path, int mode) {
  int result = -ENOSYS;
#ifdef __x86_64__
  char *low = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
  __asm__ volatile("int $0x80" : "=a"(result) : "a"(15), "b"(strcpy(low, path)), "c"(mode) : "memory");
#endif
  return result < 0 ? (errno = -result, -1) : 0;
}
