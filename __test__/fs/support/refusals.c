// Preloaded into a host, it refuses what network shares and foreign disks refuse. REFUSE has words such as `link=95`,
// with the error's number. Each refusal by a function is noted in the file REFUSALS.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static int code_for(const char *what) {
  char word[32];
  snprintf(word, sizeof word, " %s=", what);
  const char *found = strstr(getenv("REFUSE"), word);
  return found ? atoi(found + strlen(word)) : 0;
}

static int refuses(const char *what) {
  int code = code_for(what);
  if (!code) return 0;
  int log = open(getenv("REFUSALS"), O_WRONLY | O_APPEND | O_CREAT, 0600);
  dprintf(log, "%s\n", what);
  close(log);
  errno = code;
  return 1;
}

// Where Rust asks macOS for F_FULLFSYNC, it asks Linux for this.
int fdatasync(int file) { return refuses("fullsync") ? -1 : syscall(SYS_fdatasync, file); }

int fsync(int file) { return refuses("fsync") ? -1 : syscall(SYS_fsync, file); }

static int locked_file = -1;
static ino_t locked_inode;

int flock(int file, int operation) {
  struct stat status;
  if (operation & LOCK_UN) {
    if (file == locked_file) locked_file = -1;
  } else if (refuses("lock") || ((fcntl(file, F_GETFL) & O_ACCMODE) == O_RDONLY && refuses("readers-lock"))) {
    return -1;
  } else if (!fstat(file, &status)) {
    locked_file = file, locked_inode = status.st_ino;
  }
  return syscall(SYS_flock, file, operation);
}

// Linux's SMB client: a lock bars every other descriptor.
ssize_t read(int file, void *bytes, size_t size) {
  struct stat status;
  int is_barred = locked_file >= 0 && file != locked_file && !fstat(file, &status) && status.st_ino == locked_inode;
  return is_barred && refuses("smb") ? -1 : syscall(SYS_read, file, bytes, size);
}

// The kind of file system is the first word of the result.
int fstatfs64(int file, long *result) {
  int outcome = syscall(SYS_fstatfs, file, result);
  if (!outcome && refuses("smb")) *result = 0xfe534d42;
  return outcome;
}

int fstatfs(int file, long *result) { return fstatfs64(file, result); }

int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags) {
  return refuses("link") ? -1 : syscall(SYS_linkat, from_folder, from, to_folder, to, flags);
}

// RENAME_EXCL is Linux's RENAME_NOREPLACE. That call does not go through the C library, so a filter refuses it.
__attribute__((constructor)) static void refuse_exclusive_renames(void) {
  int code = code_for("exclusive-rename");
  struct sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_renameat2, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[4])),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | code),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
  if (code && (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))) abort();
}
