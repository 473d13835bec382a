// Preloaded into a host, it stands in for the resolver, and for an older kernel or a container.
// Each name that is looked up is noted in the file LOOKUPS. LANDLOCK_ABI caps that. REFUSE names a filter.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <netdb.h>
#include <sched.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define COUNT(array) (sizeof array / sizeof *array)

enum { PIDFD_GETFD = 438, CLONE3 = 435, CREATE_RULESET = 444, ADD_RULE = 445, RESTRICT_SELF = 446 };

// By a name's first label. Every other name is 127.0.0.1.
static const char *const ADDRESSES[][2] = {
    {"six.", "::1"}, {"mapped.", "::ffff:127.0.0.1"}, {"second.", "127.0.0.2"}, {"zero.", "0.0.0.0"}};

int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints, struct addrinfo **found) {
  __typeof__(getaddrinfo) *parse = dlsym(RTLD_NEXT, "getaddrinfo");
  struct addrinfo numeric = {.ai_flags = AI_NUMERICHOST, .ai_socktype = hints ? hints->ai_socktype : 0};
  if (!parse(name, service, &numeric, found)) return 0;
  if (!name) return EAI_NONAME;
  int log = open(getenv("LOOKUPS"), O_WRONLY | O_APPEND | O_CLOEXEC);
  dprintf(log, "%s\n", name);
  close(log);
  while (strstr(name, "stuck.") == name) pause();
  if (strstr(name, "missing.") == name) return EAI_NONAME;
  for (size_t index = 0; index < COUNT(ADDRESSES); index++)
    if (strstr(name, ADDRESSES[index][0]) == name) return parse(ADDRESSES[index][1], service, &numeric, found);
  return parse("127.0.0.1", service, &numeric, found);
}

static long abi_cap;

// Whether a kernel with the capped ABI knows each right in a ruleset: for files, for the network, and scopes.
static int is_known(const uint64_t *rights, size_t size) {
  int file_rights = abi_cap < 2 ? 13 : abi_cap < 3 ? 14 : abi_cap < 5 ? 15 : abi_cap < 9 ? 16 : 63;
  return !(rights[0] >> file_rights) && !(abi_cap < 4 && size > 8 && rights[1]) &&
         !(abi_cap < 6 && size > 16 && rights[2]);
}

long syscall(long number, ...) {
  static long (*real)(long, ...);
  if (!real) real = dlsym(RTLD_NEXT, "syscall");
  long args[6];
  va_list list;
  va_start(list, number);
  for (int index = 0; index < 6; index++) args[index] = va_arg(list, long);
  va_end(list);
  int is_capped = abi_cap && number == CREATE_RULESET;
  if (is_capped && args[0] && !is_known((uint64_t *)args[0], args[1])) return errno = EINVAL, -1;
  long result = real(number, args[0], args[1], args[2], args[3], args[4], args[5]);
  return is_capped && (int)args[2] == 1 && result > abi_cap ? abi_cap : result;
}

static struct sock_filter steps[256];
static unsigned short length;

static void add(unsigned short code, unsigned value, unsigned char skip) {
  steps[length++] = (struct sock_filter){code, 0, skip, value};
}

// Refuses the calls whose number passes `test`.
static void refuse(int test, int number, int code) {
  add(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr), 0);
  add(BPF_JMP | test, number, 1);
  add(BPF_RET, SECCOMP_RET_ERRNO | code, 0);
}

// Refuses a call whose first argument passes `test`.
static void refuse_with(int number, int test, unsigned value, int code) {
  add(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr), 0);
  add(BPF_JMP | BPF_JEQ, number, 3);
  add(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[0]), 0);
  add(BPF_JMP | test, value, 1);
  add(BPF_RET, SECCOMP_RET_ERRNO | code, 0);
}

static void refuse_namespaces(unsigned kinds) {
  refuse_with(SYS_unshare, BPF_JSET, kinds, EPERM);
  refuse_with(SYS_clone, BPF_JSET, kinds, EPERM);
  refuse(BPF_JEQ, CLONE3, ENOSYS);
}

// Of what Docker's default profile leaves out, the calls that a sandbox might want.
static void refuse_as_docker(void) {
  const int calls[] = {PIDFD_GETFD, SYS_kcmp, SYS_unshare, SYS_setns, SYS_mount, SYS_umount2, SYS_pivot_root,
                       SYS_open_tree, SYS_move_mount, SYS_fsopen, SYS_fsconfig, SYS_fsmount, SYS_fspick,
                       SYS_open_by_handle_at, SYS_fanotify_init, SYS_bpf, SYS_perf_event_open, SYS_userfaultfd,
                       SYS_keyctl, SYS_add_key, SYS_request_key, SYS_io_uring_setup, SYS_io_uring_enter};
  for (size_t index = 0; index < COUNT(calls); index++) refuse(BPF_JEQ, calls[index], EPERM);
  refuse_namespaces(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUTS);
  refuse(BPF_JGT, 456, ENOSYS);
}

__attribute__((constructor)) static void start(void) {
  // The host's children inherit the filter alone.
  unsetenv("LD_PRELOAD");
  abi_cap = atol(getenv("LANDLOCK_ABI") ?: "0");
  const char *refused = getenv("REFUSE");
  if (!refused) return;
  if (!strcmp(refused, "docker")) refuse_as_docker();
  if (!strcmp(refused, "namespaces")) refuse_namespaces(CLONE_NEWUSER);
  if (!strcmp(refused, "landlock"))
    for (int call = CREATE_RULESET; call <= RESTRICT_SELF; call++) refuse(BPF_JEQ, call, ENOSYS);
  if (!strcmp(refused, "restrict_self")) refuse(BPF_JEQ, RESTRICT_SELF, EPERM);
  if (!strcmp(refused, "seccomp")) {
    refuse(BPF_JEQ, SYS_seccomp, ENOSYS);
    refuse_with(SYS_prctl, BPF_JEQ, PR_SET_SECCOMP, EINVAL);
  }
  if (!length) abort();
  add(BPF_RET, SECCOMP_RET_ALLOW, 0);
  struct sock_fprog filter = {length, steps};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter)) abort();
}
